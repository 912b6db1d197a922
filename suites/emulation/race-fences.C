// Flags, locks and counters order accesses only through a fence of a wide enough scope.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s --implicit-check-not=warning
// REQUIRES: cuda-emulated
#include <cooperative_groups.h>
enum Fence { None, Block, Device };
__device__ void fence(Fence kind) { if (kind == Block) __threadfence_block(); if (kind == Device) __threadfence(); }
__managed__ int data[64], flag, other, out[64];
void reset() { cudaDeviceSynchronize(); flag = other = 0; }

// Thread `from` of the grid sends a value to thread `to`.
__global__ void send(Fence kind, int from, int to) {
  int self = blockIdx.x * blockDim.x + threadIdx.x;
  if (self == from) { data[0] = 7; fence(kind); atomicExch(&flag, 1); }
  if (self == to) { while (!atomicAdd(&flag, 0)); out[0] = data[0]; }
}
send<<<2, 64>>>(Device, 0, 64); reset();
send<<<2, 64>>>(Device, 64, 0); reset();
send<<<2, 64>>>(Block, 0, 32); reset();
send<<<2, 64>>>(Block, 0, 64); reset(); // expected-error {{read 4 bytes at offset 0 of the 256-byte variable 'data'}}
send<<<2, 64>>>(Block, 64, 0); reset(); // expected-error {{read 4 bytes at offset 0 of the 256-byte variable 'data'}}
send<<<2, 64>>>(None, 0, 64); reset(); // expected-error {{data race}}
send<<<2, 64>>>(None, 0, 32); reset(); // expected-error {{data race}}

// A flag says nothing of what comes after the fence, or to those who look at another flag.
__global__ void late(bool is_late, int *seen) {
  if (blockIdx.x == 0) {
    atomicExch(&other, 1);
    data[is_late] = 1; __threadfence(); data[!is_late] = blockDim.x; atomicExch(&flag, 1);
  } else { while (!*(volatile int *)seen); out[0] = data[0]; }
}
late<<<2, 1>>>(false, &flag); reset();
late<<<2, 1>>>(true, &flag); reset(); // expected-error {{data race}}
late<<<2, 1>>>(false, &other); reset(); // expected-error {{data race}}

// One thread's fence covers the others of its block only after a barrier.
__global__ void publish(bool meets) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = threadIdx.x;
    if (meets) __syncthreads();
    if (threadIdx.x == 63) { __threadfence(); atomicAdd(&flag, 1); }
  } else {
    if (threadIdx.x == 0) while (!atomicAdd(&flag, 0));
    __syncthreads();
    out[threadIdx.x] = data[threadIdx.x];
  }
}
publish<<<2, 64>>>(true); reset();
publish<<<2, 64>>>(false); reset(); // expected-error {{data race}}

// The last block adds up the parts, and resets the counter.
__global__ void gather(Fence kind) {
  data[blockIdx.x] = blockIdx.x;
  fence(kind);
  if (atomicAdd(&flag, 1) < gridDim.x - 1) return;
  for (int part = out[0] = 0; part < gridDim.x; ++part) out[0] += data[part];
  flag = 0;
}
gather<<<64, 1>>>(Device); reset();
out[0]
// CHECK: (int) 2016
gather<<<64, 1>>>(None); reset(); // expected-error {{data race}}

// Each block looks back for the sum of those before it, and so knows of them all.
__device__ int sums[4096], ready[4096];
__global__ void chain(Fence kind, int turn) {
  int self = blockIdx.x;
  if (self > 0) while (((volatile int *)ready)[self - 1] != turn);
  sums[self] = self > 0 ? sums[self - 1] + sums[0] : 1;
  fence(kind);
  ((volatile int *)ready)[self] = turn;
  if (self == gridDim.x - 1) out[0] = sums[self];
}
chain<<<4096, 1>>>(Device, 1); reset();
out[0]
// CHECK: (int) 4096
chain<<<4096, 1>>>(Block, 2); reset(); // expected-error {{variable 'sums'}}

// A lock protects only those who take the same one.
__global__ void locked(int *second) {
  int *lock = blockIdx.x ? second : &flag;
  while (atomicCAS(lock, 0, 1));
  ++data[0];
  __threadfence();
  *lock = 0;
}
locked<<<2, 8>>>(&flag); reset();
locked<<<2, 8>>>(&other); reset(); // expected-error {{data race}}

__global__ void scoped() { atomicAdd_block(&flag, 1); }
scoped<<<1, 64>>>(); reset();
scoped<<<2, 1>>>(); reset(); // expected-error {{atomically changed 4 bytes at offset 0 of the 4-byte variable 'flag'}}

__global__ void rounds(bool meets) {
  auto grid = cooperative_groups::this_grid();
  int self = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    data[self] = self + round;
    grid.sync();
    out[self] = data[63 - self];
    if (meets) grid.sync();
  }
}
void cooperate(bool meets) { void *arguments[] = {&meets}; cudaLaunchCooperativeKernel(rounds, 2, 32, arguments); reset(); }
cooperate(true);
cooperate(false); // expected-error {{data race}}
