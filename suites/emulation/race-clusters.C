// The blocks of a cluster race in each other's shared memory unless their barrier parts them.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 -Xclang -verify 2>&1 | not grep warning
// REQUIRES: cuda-emulated
#include <cooperative_groups.h>
__device__ int out[128];
__global__ void __cluster_dims__(2) swap(bool waits, bool waits_again) {
  __shared__ int cells[32];
  auto cluster = cooperative_groups::this_cluster();
  cells[threadIdx.x] = blockIdx.x;
  if (waits) cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] = cluster.map_shared_rank(cells, 1 - cluster.block_rank())[threadIdx.x];
  if (waits_again) cluster.sync();
  cells[threadIdx.x] = -1;
  cluster.sync();
}
swap<<<4, 32>>>(true, true);
swap<<<4, 32>>>(false, true); // expected-error {{data race}}
swap<<<4, 32>>>(true, false); // expected-error {{__shared__ variable 'cells'}}
