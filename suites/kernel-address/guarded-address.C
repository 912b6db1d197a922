// The same for an address that is taken under the guard, in host-device code.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

template <int N> __global__ void sized() {}
template <int N> __host__ __device__ void *address() {
#ifndef __CUDA_ARCH__
  return (void *)sized<N>;
#else
  return nullptr;
#endif
}
cudaFuncAttributes attributes;
cudaFuncGetAttributes(&attributes, address<3>()) != cudaSuccess // expected-error {{kernel 'void sized<3>()' has no device code}}
// CHECK: (bool) true{{$}}
