// What the runtime says of a kernel, what can be set, and how many of its blocks fit.
#include "Inputs/show.cuh"

__global__ void plain() {}
__global__ void __launch_bounds__(96) bounded() {}
__global__ void __cluster_dims__(2, 2, 1) clustered() {}
__global__ void square(int *out) {
  __shared__ int tile[32][32];
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = tile[threadIdx.x][threadIdx.y];
}
void ordinary() {}

void describe(const char *name, const void *kernel) {
  cudaFuncAttributes it;
  cudaFuncGetAttributes(&it, kernel);
  printf("%s: shared %zu, dynamic %d, threads %d, version %d %d, carveout %d, ", name,
         it.sharedSizeBytes, it.maxDynamicSharedSizeBytes, it.maxThreadsPerBlock, it.ptxVersion,
         it.binaryVersion, it.preferredShmemCarveout);
  printf("cluster %d %d %d %d %d %d\n", it.clusterDimMustBeSet, it.requiredClusterWidth,
         it.requiredClusterHeight, it.requiredClusterDepth, it.clusterSchedulingPolicyPreference,
         it.nonPortableClusterSizeAllowed);
}

void set(const void *kernel, int attribute, std::initializer_list<int> values) {
  printf("attribute %d:", attribute);
  for (int value : values)
    printf(" %d", (int)cudaFuncSetAttribute(kernel, (cudaFuncAttribute)attribute, value));
  printf("\n");
  cudaGetLastError();
}

// The blocks, or the negated code.
int fitting(const void *kernel, int threads, size_t shared, unsigned flags = 0) {
  int blocks = 0;
  int code = cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, kernel, threads,
                                                                    shared, flags);
  cudaGetLastError();
  return code ? -code : blocks;
}

void occupancy(const char *name, const void *kernel) {
  printf("%s by threads:", name);
  for (int threads : {-1, 0, 1, 32, 33, 65, 96, 97, 160, 256, 700, 1024, 1025})
    printf(" %d", fitting(kernel, threads, 0));
  printf("\n%s by shared memory:", name);
  for (int shared : {1, 6272, 6273, 10000, 22272, 22273, 45056, 45057, 49152, 49153, 115712, 115713,
                     232448, 232449})
    printf(" %d", fitting(kernel, 32, shared));
  printf("\n");
}

int main() {
  describe("plain", (void *)plain);
  describe("bounded", (void *)bounded);
  describe("clustered", (void *)clustered);
  describe("square", (void *)square);
  cudaFuncAttributes unused;
  show("into null", cudaFuncGetAttributes(nullptr, (void *)plain));
  show("of null", cudaFuncGetAttributes(&unused, (void *)0));
  show("of a host function", cudaFuncGetAttributes(&unused, (void *)ordinary));

  occupancy("plain", (void *)plain);
  occupancy("bounded", (void *)bounded);
  occupancy("square", (void *)square);
  printf("flags: %d %d\n", fitting((void *)plain, 64, 0, 1), fitting((void *)plain, 64, 0, 2));
  printf("of null: %d\n", fitting(nullptr, 64, 0));
  show("occupancy into null", cudaOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, plain, 64, 0));
  size_t room;
  for (int blocks : {0, 1, 5, 8, 32, 33}) {
    int code = cudaOccupancyAvailableDynamicSMemPerBlock(&(room = 0), square, blocks, 64);
    printf("room for %d blocks: %d %zu\n", blocks, code, room);
  }
  int grid, block;
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded);
  printf("best block: %d\n", block);

  set((void *)square, cudaFuncAttributeMaxDynamicSharedMemorySize, {-1, 228353, 0, 228352});
  set((void *)plain, cudaFuncAttributeMaxDynamicSharedMemorySize, {232449, 232448});
  occupancy("plain", (void *)plain);
  for (int blocks : {1, 2, 5}) {
    int code = cudaOccupancyAvailableDynamicSMemPerBlock(&(room = 0), square, blocks, 64);
    printf("room for %d blocks: %d %zu\n", blocks, code, room);
  }
  set((void *)square, cudaFuncAttributePreferredSharedMemoryCarveout, {-2, 101, -1, 0, 100, 25});
  for (int attribute : {0, 7, 16})
    set((void *)square, attribute, {1});
  set((void *)square, cudaFuncAttributeClusterDimMustBeSet, {0, 2, 1});
  set((void *)square, cudaFuncAttributeRequiredClusterWidth, {-1, 0, 99, 2});
  set((void *)square, cudaFuncAttributeRequiredClusterHeight, {1});
  set((void *)square, cudaFuncAttributeRequiredClusterDepth, {3});
  set((void *)square, cudaFuncAttributeNonPortableClusterSizeAllowed, {-1, 2, 0, 1});
  set((void *)square, cudaFuncAttributeClusterSchedulingPolicyPreference, {-1, 3, 0, 2});
  set((void *)clustered, cudaFuncAttributeRequiredClusterWidth, {2, 4});
  set((void *)clustered, cudaFuncAttributeClusterDimMustBeSet, {0, 1});
  describe("square", (void *)square);
  describe("clustered", (void *)clustered);
  set(nullptr, cudaFuncAttributeMaxDynamicSharedMemorySize, {0});
  show("cache 3", cudaFuncSetCacheConfig(plain, (cudaFuncCache)3));
  show("cache 4", cudaFuncSetCacheConfig(plain, (cudaFuncCache)4));
  show("banks 2", cudaFuncSetSharedMemConfig(plain, (cudaSharedMemConfig)2));
  show("banks 3", cudaFuncSetSharedMemConfig(plain, (cudaSharedMemConfig)3));
}

// CHECK: plain: shared 0, dynamic 49152, threads 1024, version 90 90, carveout -1, cluster 0 0 0 0 0 0
// CHECK-NEXT: bounded: shared 0, dynamic 49152, threads 96, version 90 90, carveout -1, cluster 0 0 0 0 0 0
// CHECK-NEXT: clustered: shared 0, dynamic 49152, threads 1024, version 90 90, carveout -1, cluster 1 2 2 1 0 0
// CHECK-NEXT: square: shared 4096, dynamic 45056, threads 1024, version 90 90, carveout -1, cluster 0 0 0 0 0 0
// CHECK-NEXT: into null: 1
// CHECK-NEXT: of null: 98
// CHECK-NEXT: of a host function: 400
// CHECK-NEXT: plain by threads: -1 -1 32 32 32 21 21 16 12 8 2 2 0
// CHECK-NEXT: plain by shared memory: 32 32 31 20 10 9 5 5 4 0 0 0 0 0
// CHECK-NEXT: bounded by threads: -1 -1 32 32 32 21 21 16 12 8 2 2 0
// CHECK-NEXT: bounded by shared memory: 32 32 31 20 10 9 5 5 4 0 0 0 0 0
// CHECK-NEXT: square by threads: -1 -1 32 32 32 21 21 16 12 8 2 2 0
// CHECK-NEXT: square by shared memory: 32 20 20 15 8 8 4 0 0 0 0 0 0 0
// CHECK-NEXT: flags: 32 -1
// CHECK-NEXT: of null: -98
// CHECK-NEXT: occupancy into null: 1
// CHECK-NEXT: room for 0 blocks: 1 0
// CHECK-NEXT: room for 1 blocks: 0 45056
// CHECK-NEXT: room for 5 blocks: 0 42496
// CHECK-NEXT: room for 8 blocks: 0 25088
// CHECK-NEXT: room for 32 blocks: 0 3200
// CHECK-NEXT: room for 33 blocks: 1 0
// CHECK-NEXT: best block: 64
// CHECK-NEXT: attribute 8: 1 1 0 0
// CHECK-NEXT: attribute 8: 1 0
// CHECK-NEXT: plain by threads: -1 -1 32 32 32 21 21 16 12 8 2 2 0
// CHECK-NEXT: plain by shared memory: 32 32 31 20 10 9 5 5 4 4 2 1 1 0
// CHECK-NEXT: room for 1 blocks: 0 228352
// CHECK-NEXT: room for 2 blocks: 0 112640
// CHECK-NEXT: room for 5 blocks: 0 42496
// CHECK-NEXT: attribute 9: 1 1 0 0 0 0
// CHECK-NEXT: attribute 0: 1
// CHECK-NEXT: attribute 7: 1
// CHECK-NEXT: attribute 16: 1
// CHECK-NEXT: attribute 10: 1 1 1
// CHECK-NEXT: attribute 11: 1 0 0 0
// CHECK-NEXT: attribute 12: 0
// CHECK-NEXT: attribute 13: 0
// CHECK-NEXT: attribute 14: 0 0 0 0
// CHECK-NEXT: attribute 15: 1 1 0 0
// CHECK-NEXT: attribute 11: 0 1
// CHECK-NEXT: attribute 10: 1 1
// CHECK-NEXT: square: shared 4096, dynamic 228352, threads 1024, version 90 90, carveout 25, cluster 0 2 1 3 2 1
// CHECK-NEXT: clustered: shared 0, dynamic 49152, threads 1024, version 90 90, carveout -1, cluster 1 2 2 1 0 0
// CHECK-NEXT: attribute 8: 98
// CHECK-NEXT: cache 3: 0
// CHECK-NEXT: cache 4: 1
// CHECK-NEXT: banks 2: 0
// CHECK-NEXT: banks 3: 1
