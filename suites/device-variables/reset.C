// cudaDeviceReset gives variables their first values back, and kernels still find them.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__device__ int level = 3;
__global__ void climb() { ++level; }
int current() { int value = -1; cudaMemcpyFromSymbol(&value, level, sizeof value); return value; }
climb<<<1, 1>>>(); climb<<<1, 1>>>();
current()
// CHECK: (int) 5{{$}}
(int)cudaDeviceReset()
// CHECK-NEXT: (int) 0{{$}}
climb<<<1, 1>>>();
current()
// CHECK-NEXT: (int) 4{{$}}

// expected-no-diagnostics
