// The header libraries run, with their inline PTX, their look-back between blocks and their tiles.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_75 -Xclang -verify 2>&1 | FileCheck %s
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/atomic>
#include "../Inputs/cell.cuh"
const int count = 50000;
int *in = allocate<int>(count), *out = allocate<int>(count);
size_t bytes = 1 << 22;
char *room = allocate<char>(bytes);
__global__ void shuffled(int *out) { out[blockIdx.x * 100 + threadIdx.x] = (blockIdx.x * 100 + threadIdx.x) * 7919 % count; }
shuffled<<<count / 100, 100>>>(in);
(int)cub::DeviceRadixSort::SortKeys(room, bytes, in, out, count)
// CHECK: (int) 0{{$}}
fetch(out + 31234)
// CHECK-NEXT: (int) 31234{{$}}
(int)cub::DeviceScan::InclusiveSum(room, bytes, out, in, count)
// CHECK-NEXT: (int) 0{{$}}
fetch(in + count - 1)
// CHECK-NEXT: (int) 1249975000{{$}}

namespace groups = cooperative_groups;
__global__ void tiles(int *total) {
  auto tile = groups::tiled_partition<32>(groups::this_thread_block());
  int sum = groups::reduce(tile, (int)threadIdx.x, groups::plus<int>());
  if (threadIdx.x % 3 == 0 && groups::coalesced_threads().thread_rank() == 0)
    cuda::atomic_ref<int, cuda::thread_scope_device>(*total).fetch_add(sum);
}
tiles<<<1, 64>>>(out);
fetch(out)
// CHECK-NEXT: (int) 2016{{$}}

// expected-no-diagnostics
