// A float that only some paths set, or that a constant expression gives, can still be chosen.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
#include <cstdio>
__global__ void choose(int which, float x) {
  float y;
  switch (which) {
  case 1: y = x * x; printf("square "); break;
  case 2: y = __uint_as_float((unsigned)(size_t)"text"); printf("address "); break;
  }
  printf("%g\n", y);
}
choose<<<1, 1>>>(1, 3); cudaDeviceSynchronize();
// CHECK: square 9{{$}}
