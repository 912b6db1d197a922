// Half-precision types on both sides.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include "../Inputs/cell.cuh"
float *cell = allocate<float>();
__global__ void mix(float *out, __half a, __nv_bfloat16 b) { *out = __half2float(__hmul(a, a)) + __bfloat162float(b); }
mix<<<1, 1>>>(cell, __float2half(1.5f), __float2bfloat16(4.0f));
fetch(cell)
// CHECK: (float) 6.25000f{{$}}

// expected-no-diagnostics
