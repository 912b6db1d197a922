// A loaded kernel has device code, even one that does nothing.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

.L Inputs/idle.cu
idle<<<1, 1>>>();
cudaGetLastError()
// CHECK: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}
cudaDeviceSynchronize()
// CHECK-NEXT: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}

// expected-no-diagnostics
