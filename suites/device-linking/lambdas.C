// __device__ lambdas in statements and functions.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
template <class F> __global__ void call(int *out, F f) { *out = f(); }

call<<<1, 1>>>(cell, [] __device__() { return 1; }); int one = fetch(cell); call<<<1, 1>>>(cell, [] __device__() { return 20; });
one + fetch(cell)
// CHECK: (int) 21{{$}}

int viaCapture(int n) { call<<<1, 1>>>(cell, [=] __device__() { return n * n; }); return fetch(cell); }
viaCapture(12)
// CHECK-NEXT: (int) 144{{$}}

// expected-no-diagnostics
