// A cooperative launch synchronises the whole grid.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cooperative_groups.h>
#include "../Inputs/cell.cuh"
int *cells = allocate<int>(2);
__global__ void phases(int *out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(out + 1, *(volatile int *)out);
}
void *arguments[] = {&cells};
(int)cudaLaunchCooperativeKernel((void *)phases, 4, 8, arguments)
// CHECK: (int) 0{{$}}
fetch(cells + 1)
// CHECK-NEXT: (int) 1024{{$}}

// expected-no-diagnostics
