// Each way to fail ends the script at the caller's line.
// FOREACH: %{case} = CLOSE, DEFAULT, NOTANUMBER, ENDLESS, WIDE, SIGN, SIZES, SHORT, UNCOUNTED, NOWHERE
// RUN: cat %s | not %cling -DCASE_%{case} 2>&1 | FileCheck %s --check-prefix=%{case} --implicit-check-not=reached
#include <warplit/expect.h>
using namespace warplit;

void check() {
  std::vector<float> got{1, 2.5, 3, 8};
#if CASE_CLOSE
  expect_close(got, {1, 2, 3, 4}, {0.1, 0});
  // CLOSE: failing.C:[[#@LINE-1]]: error: expect_close: 2 of 4 elements differ (rtol 0.1, atol 0){{$}}
  // CLOSE-NEXT: first: [1] is 2.5, not 2; error 0.5, relative 0.25{{$}}
  // CLOSE-NEXT: worst: [3] is 8, not 4; error 4, relative 1{{$}}
#elif CASE_DEFAULT
  expect_close(got, {1.0001, 2.5}, 2);
  // DEFAULT: 1 of 2 elements differ (rtol 1.3e-06, atol 1e-05)
#elif CASE_NOTANUMBER
  got[2] = NAN;
  expect_close(got, got, {1, 1});
  // NOTANUMBER: worst: [2] is nan, not nan;
#elif CASE_ENDLESS
  expect_close(got.data(), {INFINITY}, {1, 1});
  // ENDLESS: first: [0] is 1, not inf;
#elif CASE_WIDE
  unsigned long long wide[] = {~0ULL};
  expect_equal(wide, {~0ULL - 1});
  // WIDE: is 18446744073709551615, not 18446744073709551614; error 1,
#elif CASE_SIGN
  expect_equal(std::vector<unsigned>{~0U}, std::vector<int>{-1});
  // SIGN: is 4294967295, not -1;
#elif CASE_SIZES
  expect_equal(got, {1, 2.5});
  // SIZES: there are 4 elements, not 2{{$}}
#elif CASE_SHORT
  expect_equal(got, got, 5);
  // SHORT: a buffer has 4 elements, not 5{{$}}
#elif CASE_UNCOUNTED
  expect_equal(got.data(), got.data());
  // UNCOUNTED: two pointers need a count
#elif CASE_NOWHERE
  expect_equal((float *)nullptr, got);
  // NOWHERE: a pointer is null
#endif
  printf("reached\n");
}
check();
