// Brackets in literals, comments and skipped blocks do not count.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

const char *raw = R"end(one {
.q )" two)end";
raw[6]
// CHECK: (const char) '.'{{$}}
/* {
.q
*/ '}'
// CHECK-NEXT: (char) '}'{{$}}
#define SUM(a, b) \
  ((a) + (b))
SUM(1'000, 1)
// CHECK-NEXT: (int) 1001{{$}}
#if 0
it's { never closed
#elif defined(SUM)
int chosen = 2;
#else
int chosen = 3;
#endif
chosen
// CHECK-NEXT: (int) 2{{$}}
__LINE__
// CHECK-NEXT: (int) [[@LINE-1]]{{$}}

// expected-no-diagnostics
