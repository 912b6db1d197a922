// A fault is reported at the launch that caused it, and the runtime's codes stay as they are.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__global__ void harmless() {}
__global__ void wild(int *out) { *out = 1; }
harmless<<<1, 1>>>();
// expected-error@+1 {{kernel 'wild(int*)' launched here faulted: an illegal memory access was encountered (cudaErrorIllegalAddress)}}
wild<<<1, 1>>>((int *)16);
harmless<<<1, 1>>>();
(int)cudaDeviceSynchronize()
// CHECK: (int) 700{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 700{{$}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 700{{$}}
