// Clusters of blocks: their registers, their barrier, their shared memory and their sizes.
#include "Inputs/show.cuh"
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__device__ void note_place(unsigned *out) {
  cg::cluster_group cluster = cg::this_cluster();
  unsigned is_explicit;
  asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p; }"
      : "=r"(is_explicit));
  dim3 all[] = {cluster.block_index(), cluster.dim_blocks(), __clusterIdx(),
                __clusterGridDimInClusters(),
                dim3(cluster.block_rank(), cluster.num_blocks(), is_explicit)};
  unsigned digest = 0;
  for (dim3 one : all)
    digest = ((digest * 31 + one.x) * 31 + one.y) * 31 + one.z;
  atomicAdd(out, digest * (cg::this_grid().block_rank() + 1));
  if (cg::this_grid().block_rank() == 0) out[1] = cluster.num_blocks(), out[2] = is_explicit;
}
__global__ void places(unsigned *out) { note_place(out); }
__global__ void settable(unsigned *out) { note_place(out); }
__global__ void __cluster_dims__(2, 1, 2) fixed(unsigned *out) { note_place(out); }

// Each block passes its numbers on to the next, and all count into the first.
__global__ void ring(unsigned *out) {
  __shared__ unsigned own[64], total;
  extern __shared__ unsigned given[];
  cg::cluster_group cluster = cg::this_cluster();
  unsigned rank = cluster.block_rank(), next = (rank + 1) % cluster.num_blocks();
  own[threadIdx.x] = blockIdx.x * 100 + threadIdx.x;
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  for (int round = 0; round < 3; ++round) {
    cluster.map_shared_rank(given, next)[63 - threadIdx.x] = own[threadIdx.x] * 3 + round;
    auto token = cluster.barrier_arrive();
    cluster.barrier_wait(std::move(token));
    own[threadIdx.x] = given[threadIdx.x];
    cluster.sync();
  }
  unsigned *remote = cluster.map_shared_rank(own, next);
  atomicAdd(cluster.map_shared_rank(&total, 0), remote[threadIdx.x] * (threadIdx.x + rank));
  atomicAdd(&out[1], cluster.query_shared_rank(remote) + 10 * cluster.query_shared_rank(own));
  atomicAdd(&out[2], __isShared(remote) + 1000 * __isClusterShared(remote));
  cluster.sync();
  if (rank == 0 && threadIdx.x == 0) atomicAdd(out, total);
}

// The same memory by 32-bit addresses. Threads that have ended count as having arrived.
__global__ void assembly(unsigned *out) {
  __shared__ unsigned box;
  if (threadIdx.x > 0) return;
  unsigned rank, there, value, owner, here = __cvta_generic_to_shared(&box);
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  box = 7 + blockIdx.x;
  asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(here), "r"(rank ^ 1));
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(owner) : "r"(there));
  asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(value) : "r"(there) : "memory");
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  atomicAdd(out, value * (blockIdx.x + 1));
  atomicAdd(out + 1, owner << blockIdx.x);
}

struct Configured {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config;
  Configured(dim3 grid, dim3 cluster, unsigned threads)
      : config{grid, dim3(threads), 256, 0, &attribute, 1} {
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
};

unsigned *out;

void finish(const char *what, cudaError_t code) {
  cudaGetLastError();
  cudaDeviceSynchronize();
  printf("%s: %d, %u %u %u\n", what, (int)code, out[0], out[1], out[2]);
  out[0] = out[1] = out[2] = 0;
}

void run(const char *what, void (*kernel)(unsigned *), dim3 grid, dim3 cluster, int threads = 1) {
  Configured it(grid, cluster, threads);
  finish(what, cudaLaunchKernelEx(&it.config, kernel, out));
}

void largest(const char *what, void (*kernel)(unsigned *), dim3 grid, dim3 cluster) {
  Configured it(grid, cluster, 64);
  int size = 0, active = 0;
  int first = cudaOccupancyMaxPotentialClusterSize(&size, kernel, &it.config);
  int second = cudaOccupancyMaxActiveClusters(&active, kernel, &it.config);
  printf("%s: %d %d, %d %d\n", what, first, size, second, active > 0);
  cudaGetLastError();
}

int main() {
  cudaMallocManaged(&out, 3 * sizeof *out);
  out[0] = out[1] = out[2] = 0;
  places<<<dim3(3, 2), 1>>>(out), finish("none", cudaGetLastError());
  run("1", places, dim3(3, 2), 1);
  run("0", places, 4, dim3(0, 0, 0));
  run("2 by 0", places, 4, dim3(2, 0, 1));
  run("3", places, 6, 3);
  run("2 by 2 by 2", places, dim3(4, 6, 2), dim3(2, 2, 2));
  run("uneven", places, 5, 2);
  run("9", places, 9, 9);
  largest("portable", places, 16, 2);
  largest("uneven", places, 5, 2);
  largest("too large", places, 16, 16);
  cudaFuncSetAttribute(places, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  largest("allowed", places, 16, 16);
  run("9 allowed", places, 9, 9);
  run("16 allowed", places, 32, 16);
  run("17 allowed", places, 17, 17);

  fixed<<<dim3(4, 1, 2), 1>>>(out), finish("fixed", cudaGetLastError());
  fixed<<<dim3(4, 1, 1), 1>>>(out), finish("fixed, uneven", cudaGetLastError());
  run("fixed, the same", fixed, dim3(4, 1, 2), dim3(2, 1, 2));
  run("fixed, another", fixed, dim3(4, 1, 2), dim3(4, 1, 1));
  run("fixed, 1", fixed, dim3(4, 1, 2), 1);
  run("fixed, 0", fixed, dim3(4, 1, 2), dim3(0, 0, 0));
  largest("fixed", fixed, dim3(4, 1, 2), dim3(2, 1, 2));

  cudaFuncSetAttribute(settable, cudaFuncAttributeRequiredClusterWidth, 2);
  settable<<<4, 1>>>(out), finish("width alone", cudaGetLastError());
  cudaFuncSetAttribute(settable, cudaFuncAttributeRequiredClusterHeight, 1);
  cudaFuncSetAttribute(settable, cudaFuncAttributeRequiredClusterDepth, 1);
  settable<<<4, 1>>>(out), finish("required", cudaGetLastError());
  run("required, another", settable, 4, 4);

  run("ring of 1", ring, 2, 1, 64);
  run("ring of 4", ring, 8, 4, 64);
  run("ring of 7", ring, 7, 7, 64);
  run("assembly", assembly, 4, 2, 40);
}

// CHECK: none: 0, 3776361206 1 0
// CHECK-NEXT: 1: 0, 3776361227 1 1
// CHECK-NEXT: 0: 0, 2196363608 1 0
// CHECK-NEXT: 2 by 0: 912, 0 0 0
// CHECK-NEXT: 3: 0, 3838701102 3 1
// CHECK-NEXT: 2 by 2 by 2: 0, 3874849084 8 1
// CHECK-NEXT: uneven: 912, 0 0 0
// CHECK-NEXT: 9: 912, 0 0 0
// CHECK-NEXT: portable: 0 8, 0 1
// CHECK-NEXT: uneven: 912 0, 912 0
// CHECK-NEXT: too large: 912 0, 912 0
// CHECK-NEXT: allowed: 0 16, 0 1
// CHECK-NEXT: 9 allowed: 0, 3593923350 9 1
// CHECK-NEXT: 16 allowed: 0, 2943429048 16 1
// CHECK-NEXT: 17 allowed: 912, 0 0 0
// CHECK-NEXT: fixed: 0, 1208332012 4 1
// CHECK-NEXT: fixed, uneven: 912, 0 0 0
// CHECK-NEXT: fixed, the same: 0, 1208332012 4 1
// CHECK-NEXT: fixed, another: 912, 0 0 0
// CHECK-NEXT: fixed, 1: 912, 0 0 0
// CHECK-NEXT: fixed, 0: 0, 1208332012 4 1
// CHECK-NEXT: fixed: 0 8, 0 1
// CHECK-NEXT: width alone: 912, 0 0 0
// CHECK-NEXT: required: 0, 1097094369 2 1
// CHECK-NEXT: required, another: 912, 0 0 0
// CHECK-NEXT: ring of 1: 0, 7713216 0 128128
// CHECK-NEXT: ring of 4: 0, 168367488 8448 512000
// CHECK-NEXT: ring of 7: 0, 133078848 14784 448000
// CHECK-NEXT: assembly: 0, 88 5 0
