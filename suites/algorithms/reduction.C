// A reduction by warps and blocks matches std::accumulate.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <numeric>
#include <vector>
#include "../Inputs/cell.cuh"
__device__ int sumOfWarp(int value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}
__device__ int sumOfBlock(int value) {
  __shared__ int partial[32];
  value = sumOfWarp(value);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  return sumOfWarp(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
}
__global__ void reduce(const int *values, int count, int *total) {
  int sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += values[i];
  sum = sumOfBlock(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

std::vector<int> values(100003);
for (int i = 0; i < 100003; ++i) values[i] = i * 7919 % 1009;
int *onDevice = allocate<int>(values.size()), *total = allocate<int>();
cudaMemcpy(onDevice, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
reduce<<<12, 128>>>(onDevice, values.size(), total);
fetch(total) == std::accumulate(values.begin(), values.end(), 0)
// CHECK: (bool) true{{$}}

// expected-no-diagnostics
