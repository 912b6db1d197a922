// Without the check `barriers`, threads that wait at different barriers meet, as on a GPU.
// RUN: cat %s | %cling -x cuda --checks=-barriers 2>&1 | FileCheck %s
// RUN: cat %s | not %cling -x cuda
// REQUIRES: cuda-emulated
__managed__ int given, got;
__global__ void run() {
  if (threadIdx.x < 32) { given = 42; __syncthreads(); } else { __syncthreads_count(1); got = given; }
}
run<<<1, 64>>>(); cudaDeviceSynchronize();
got
// CHECK: (int) 42
