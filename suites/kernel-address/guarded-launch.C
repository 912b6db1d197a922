// A launch that the device side never sees instantiates no kernel there.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

template <class T> __global__ void fill(T *out) { *out = 1; }
void launch() {
#ifndef __CUDA_ARCH__
  fill<<<1, 1>>>((short *)nullptr);
#endif
}
launch(); // expected-error {{kernel 'void fill<short>(short*)' has no device code: the device side never instantiated it, as happens when it, its launch or its address sits under a __CUDA_ARCH__ guard}}
cudaGetLastError() != cudaSuccess
// CHECK: (bool) true{{$}}
