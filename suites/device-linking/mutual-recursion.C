// Functions of two inputs call each other, and stay calls.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
__device__ __noinline__ int odd(int n);
__device__ __noinline__ int even(int n) { return n == 0 ? 100 : odd(n - 1) + 1; }
__device__ __noinline__ int odd(int n) { return n == 0 ? 200 : even(n - 1) + 1; }
__global__ void parity(int *out, int n) { *out = even(n); }
parity<<<1, 1>>>(cell, 7);
fetch(cell)
// CHECK: (int) 207{{$}}

// expected-no-diagnostics
