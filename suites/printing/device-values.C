// Device data and 16-bit floats print as values.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s --match-full-lines
// REQUIRES: cuda-runtime
#include <array>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ int table[3] = {1, 2, 3};
table
// CHECK: (int[3]) { 1, 2, 3 }
__global__ void twice(int *values) { (values ? values : table)[threadIdx.x] *= 2; }
twice<<<1, 3>>>(nullptr);
table[2]
// CHECK-NEXT: (int) 6
.p table[1:3]
// CHECK-NEXT: (int[]) { 4, 6 }
.p table[1:4]
// CHECK-NEXT: (int[]) <invalid range>
__constant__ float third = 1.0f / 3;
.p third
// CHECK-NEXT: (float) 0.33333334f
__device__ char word[8] = "seven";
word
// CHECK-NEXT: (char[8]) "seven"
__device__ std::array<short, 2> both = {8, 9};
both
// CHECK-NEXT: (std::array<short, 2> &) { 8, 9 }

int host[4] = {5, 6, 7, 8}, *cells;
cudaMalloc(&cells, sizeof host);
cudaMemcpy(cells, host, sizeof host, cudaMemcpyHostToDevice);
.p cells[1:3]
// CHECK-NEXT: (int[]) { 6, 7 }
twice<<<1, 4>>>(cells);
.p *cells
// CHECK-NEXT: (int) 10
.p ((int2 *)cells)[1].y
// CHECK-NEXT: (int) 16

__float2half(1.5f)
// CHECK-NEXT: (__half) 1.5000f16
.p __float2half(0.1f)
// CHECK-NEXT: (__half) 0.099975586f16
__float2bfloat16(-2.5f)
// CHECK-NEXT: (__nv_bfloat16) -2.500bf16

// expected-no-diagnostics
