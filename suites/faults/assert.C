// A failed assert prints its own line, in order, and is reported at the launch.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cassert>
__global__ void positive(int n) { assert(n > 0); }
positive<<<1, 1>>>(1);
(int)cudaDeviceSynchronize()
// CHECK: (int) 0
positive<<<1, 1>>>(-1); // expected-error {{kernel 'positive(int)' launched here faulted: device-side assert triggered (cudaErrorAssert)}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: assert.C:6: {{.*}}Assertion `n > 0` failed.
// CHECK-NEXT: (int) 710{{$}}
