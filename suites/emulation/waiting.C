// Threads that spin on each other make progress, within a block and between blocks.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"

#include <cooperative_groups.h>
int *cells = allocate<int>(8);
__global__ void locked(int *lock, volatile int *total) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}
locked<<<3, 40>>>(cells, cells + 1);
fetch(cells + 1)
// CHECK: (int) 120{{$}}
__global__ void backwards(volatile int *turn) {
  while (*turn != gridDim.x - 1 - blockIdx.x) {}
  *turn = *turn + 1;
}
backwards<<<12, 1>>>(cells + 2);
fetch(cells + 2)
// CHECK-NEXT: (int) 12{{$}}
__global__ void phases(int *out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(out + 1, *(volatile int *)out);
}
int *pair = cells + 4;
void *arguments[] = {&pair};
cudaLaunchCooperativeKernel((void *)phases, 10, 64, arguments);
fetch(pair + 1)
// CHECK-NEXT: (int) 409600{{$}}

// expected-no-diagnostics
