// CUB's block primitives in our kernel, and its own kernels.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, cub

#include <cub/block/block_scan.cuh>
#include <cub/device/device_reduce.cuh>
#include "../Inputs/cell.cuh"
int *cells = allocate<int>(65);
__global__ void scan(int *out) {
  __shared__ cub::BlockScan<int, 64>::TempStorage storage;
  cub::BlockScan<int, 64>(storage).InclusiveSum(1, out[threadIdx.x]);
}
scan<<<1, 64>>>(cells);
size_t bytes = 0;
cub::DeviceReduce::Sum(nullptr, bytes, cells, cells + 64, 64);
(int)cub::DeviceReduce::Sum(allocate<char>(bytes), bytes, cells, cells + 64, 64)
// CHECK: (int) 0{{$}}
fetch(cells + 64)
// CHECK-NEXT: (int) 2080{{$}}

// expected-no-diagnostics
