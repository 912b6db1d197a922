// A kernel that lacks a definition is reported at its launch, with or without a GPU.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

__device__ int absent(int);
__global__ void needy(int *out) { *out = absent(1); }
needy<<<1, 1>>>(nullptr); // expected-error {{cannot link kernel 'needy(int*)': 'absent(int)', used by 'needy(int*)', has no definition for the device}}
cudaGetLastError() != cudaSuccess
// CHECK: (bool) true{{$}}
