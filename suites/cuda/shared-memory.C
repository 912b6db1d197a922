// Static and dynamic shared memory, from a function of another input too.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cells = allocate<int>(64);
__device__ int *scratch() { __shared__ int words[64]; return words; }
extern __shared__ int dynamic[];
__global__ void reverse(int *out) {
  scratch()[threadIdx.x] = threadIdx.x;
  dynamic[threadIdx.x] = 1000;
  __syncthreads();
  out[threadIdx.x] = scratch()[63 - threadIdx.x] + dynamic[63 - threadIdx.x];
}
reverse<<<1, 64, 64 * sizeof(int)>>>(cells);
fetch(cells + 3)
// CHECK: (int) 1060{{$}}

// More than 48 KB has to be asked for.
(int)cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000)
// CHECK-NEXT: (int) 0{{$}}
reverse<<<1, 64, 60000>>>(cells);
(int)cudaGetLastError()
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
