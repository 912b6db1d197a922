// The misuse of a cluster's barrier and shared memory is reported.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 -Xclang -verify
// REQUIRES: cuda-emulated
#include <cooperative_groups.h>
using cooperative_groups::this_cluster;

__global__ void __cluster_dims__(2, 1, 1) reach(int rank, int index) {
  __shared__ int box[4];
  this_cluster().sync();
  if (blockIdx.x == 0) this_cluster().map_shared_rank(box, rank)[index] = 1;
  this_cluster().sync();
}
reach<<<2, 1>>>(1, 3); cudaDeviceSynchronize();
// expected-error@+1 {{past the end of the 16-byte __shared__ variable 'box' of the block of rank 1}}
reach<<<2, 1>>>(1, 4); cudaDeviceSynchronize();
cudaDeviceReset();
// expected-error@+1 {{used the index 2 in an array of 2 elements}}
reach<<<2, 1>>>(2, 0); cudaDeviceSynchronize();
cudaDeviceReset();

__global__ void __cluster_dims__(2, 1, 1) astray() {
  if (blockIdx.x == 1 && threadIdx.x >= 32) __syncthreads(); else this_cluster().sync();
}
// expected-error@+1 {{thread (32,0,0) of block (1,0,0) waits at a barrier that some live threads never reach}}
astray<<<2, 64>>>(); cudaDeviceSynchronize();
