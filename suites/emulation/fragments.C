// A warp's lanes wait for each other around a fragment's load and store, so none of this is a race.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_80 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
#include <mma.h>
using namespace nvcuda::wmma;
__managed__ int wrong;
__global__ void rounds() {
  __shared__ alignas(32) half factors[2][256];
  __shared__ alignas(32) float sums[2][256];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  for (int round = 1; round <= 3; ++round) {
    for (int at = lane; at < 256; at += 32) factors[warp][at] = at / 16 + round + warp;
    load_matrix_sync(a, factors[warp], 16);
    load_matrix_sync(b, factors[warp], 16);
    fill_fragment(c, 0);
    mma_sync(c, a, b, c);
    store_matrix_sync(sums[warp], c, 16, mem_row_major);
    for (int at = lane; at < 256; at += 32)
      if (sums[warp][at] != 16 * (at / 16 + round + warp) * (at % 16 + round + warp)) atomicAdd(&wrong, 1);
  }
}
rounds<<<2, 64>>>(); cudaDeviceSynchronize();
wrong
// CHECK-NOT: {{.}}
// CHECK: {{^}}(int) 0{{$}}
