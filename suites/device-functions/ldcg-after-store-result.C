// __ldcg sees what the block stored before a barrier.
// RUN: cat %s | %cling -x cuda | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int cell = 5, got;
__global__ void run(int *p, int *out) { int a = __ldcg(p); __syncthreads(); *p = a + 42; __syncthreads(); *out = __ldcg(p) - a; }
run<<<1, 1>>>(&cell, &got); cudaDeviceSynchronize();
printf("%d\n", got);
// CHECK: 42{{$}}
