// A barrier that some live threads never reach is reported. Those that returned are not live.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"
int fault() { int code = cudaDeviceSynchronize(); cudaDeviceReset(); return code; }

__global__ void early(int *out) {
  if (threadIdx.x >= 40) return;
  *out = __syncthreads_count(1);
}
int *cell = allocate<int>();
early<<<1, 64>>>(cell);
fetch(cell)
// CHECK: (int) 40{{$}}

__global__ void split(int *out) {
  if (threadIdx.x < 32) { __syncthreads(); *out = 1; } else { *out = 2; __syncthreads(); }
}
// expected-error-re@+1 {{kernel 'split(int*)' launched here faulted: {{.*}} thread (0,0,0) of block (0,0,0) waits at a barrier that some live threads never reach: thread (32,0,0) waits at a different one}}
split<<<1, 64>>>(cell);
fault()
// CHECK-NEXT: (int) 719{{$}}

__global__ void round_it(int *out) {
  if (threadIdx.x < 16) __syncthreads();
  out[threadIdx.x] = 1;
}
// expected-error@+1 {{waits at a barrier that some live threads never reach: they went on without it}}
round_it<<<1, 64>>>(allocate<int>(64));
fault()
// CHECK-NEXT: (int) 719{{$}}

__global__ void uneven(int *out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) __syncthreads();
  out[threadIdx.x] = 1;
}
uneven<<<1, 8>>>(allocate<int>(8), 16);
fault()
// CHECK-NEXT: (int) 0{{$}}
// expected-error@+1 {{some live threads never reach}}
uneven<<<1, 8>>>(allocate<int>(8), 12);
fault()
// CHECK-NEXT: (int) 719{{$}}

__global__ void mask(int *out) {
  if (threadIdx.x < 4) *out = __shfl_sync(0xff, 1, 0);
  __syncthreads();
}
// expected-error@+1 {{waits at a warp instruction that some live lanes of its mask 0x000000ff never reach}}
mask<<<1, 32>>>(allocate<int>());
fault()
// CHECK-NEXT: (int) 719{{$}}
