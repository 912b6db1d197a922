// Each side has the macros of both targets, and __CUDA_ARCH__ tells them apart.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

#if !defined(__x86_64__) || !defined(__NVPTX__) || !defined(__CUDACC__)
#error a target is missing
#endif
#include <immintrin.h>
#include <vector>

#define WIDTH 19
__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return WIDTH + 100;
#else
  return WIDTH;
#endif
}
side()
// CHECK: (int) 19{{$}}
__global__ void storeSide(int *out) { *out = side(); }
.ptx storeSide
// CHECK: st.global.b32 {{.*}}, 119;

// expected-no-diagnostics
