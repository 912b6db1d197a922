// Too slow to emulate, so CTest shows it as skipped without a GPU.
// REQUIRES: cuda-hardware
// RUN: cat %s | %cling -x cuda
#include <vecmath.h>
#include <warplit/expect.h>
#include "Inputs/upload.h"

std::vector<float> ones(1 << 24, 1);
float *y = upload(ones);
vecmath::axpy<float>(ones.size(), 2, upload(ones), y);
warplit::expect_equal(y, std::vector<float>(ones.size(), 3));
