// The lanes of a warp stay in step where code counts on it, and inline PTX has its own control flow.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cstdio>
__global__ void twice() {
  printf("first %d\n", threadIdx.x);
  printf("second %d\n", threadIdx.x);
}
twice<<<1, 2>>>(); cudaDeviceSynchronize();
// CHECK: first 0
// CHECK-NEXT: first 1
// CHECK-NEXT: second 0
// CHECK-NEXT: second 1

__global__ void halve() {
  __shared__ volatile int sums[64];
  int lane = threadIdx.x;
  sums[lane] = lane, sums[lane + 32] = 1;
  __syncwarp();
  for (int distance = 32; distance > 0; distance /= 2) sums[lane] = sums[lane] + sums[lane + distance];
  if (lane == 0) printf("%d\n", sums[0]);
}
halve<<<1, 32>>>(); cudaDeviceSynchronize();
// CHECK-NEXT: {{^}}528{{$}}

__global__ void loops(int value) {
  asm("{ .reg .pred p; again: add.s32 %0, %0, 7; setp.lt.s32 p, %0, 20; @p bra again; }"
      "{ .reg .pred p; again: shl.b32 %0, %0, 1; setp.ge.s32 p, %0, 100; @!p bra again; }"
      : "+r"(value));
  printf("%d\n", value);
}
loops<<<1, 1>>>(1); cudaDeviceSynchronize();
// CHECK-NEXT: {{^}}176{{$}}

// expected-no-diagnostics
