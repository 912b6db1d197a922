// A misaligned access is a fault with a code of its own.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__global__ void store(int *out) { *out = 1; }
char *bytes;
(int)cudaMalloc(&bytes, 16)
// CHECK: (int) 0{{$}}
store<<<1, 1>>>((int *)(bytes + 1)); // expected-error {{launched here faulted: misaligned address (cudaErrorMisalignedAddress)}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 716{{$}}
