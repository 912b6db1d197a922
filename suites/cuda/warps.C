// Shuffles, votes and atomics.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
unsigned *cells = allocate<unsigned>(3);
__global__ void warp(unsigned *out) {
  unsigned sum = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  unsigned thirds = __ballot_sync(~0u, threadIdx.x % 3 == 0);
  if (threadIdx.x == 0) { out[0] = sum; out[1] = __popc(thirds); }
  atomicAdd(out + 2, __any_sync(~0u, threadIdx.x == 31));
}
warp<<<1, 32>>>(cells);
fetch(cells)
// CHECK: (unsigned int) 496{{$}}
fetch(cells + 1)
// CHECK-NEXT: (unsigned int) 11{{$}}
fetch(cells + 2)
// CHECK-NEXT: (unsigned int) 32{{$}}

// expected-no-diagnostics
