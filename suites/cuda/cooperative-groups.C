// Tiles of a block reduce among themselves.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cooperative_groups.h>
#include "../Inputs/cell.cuh"
namespace groups = cooperative_groups;
int *cell = allocate<int>();
__global__ void tiles(int *out) {
  auto block = groups::this_thread_block();
  auto tile = groups::tiled_partition<8>(block);
  int sum = block.thread_rank();
  for (int distance = 4; distance > 0; distance /= 2)
    sum += tile.shfl_down(sum, distance);
  block.sync();
  if (tile.thread_rank() == 0) atomicAdd(out, sum);
}
tiles<<<1, 64>>>(cell);
fetch(cell)
// CHECK: (int) 2016{{$}}

// expected-no-diagnostics
