// A device function's static, and a static variable, are one object for all kernels.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
__device__ inline int next() { static int count = 10; return ++count; }
static __device__ int hidden = 100;
static __constant__ int step = 1;
__global__ void first(int *out) { hidden += step; *out = next() + hidden; }
__global__ void second(int *out) { hidden += step; *out = next() + hidden; }
first<<<1, 1>>>(cell);
second<<<1, 1>>>(cell);
fetch(cell)
// CHECK: (int) 114{{$}}

int larger = 1000;
(int)cudaMemcpyToSymbol(step, &larger, sizeof larger)
// CHECK-NEXT: (int) 0{{$}}
first<<<1, 1>>>(cell);
fetch(cell)
// CHECK-NEXT: (int) 1115{{$}}

// expected-no-diagnostics
