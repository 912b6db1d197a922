// A GoogleTest source, which the suite's `default-run` compiles and runs.
#include <gtest/gtest.h>
#include <vecmath.h>

TEST(Norm, OfNothingIsZero) { EXPECT_EQ(vecmath::norm(0, nullptr), 0); }
