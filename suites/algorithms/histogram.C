// A histogram in shared memory, gathered in a device variable, matches a host loop.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <array>
#include <vector>
#include "../Inputs/cell.cuh"
constexpr int Bins = 64, Count = 50000;
__host__ __device__ int binOf(unsigned value) { return value * 2654435761u >> 26; }
__device__ unsigned histogram[Bins];
__global__ void tally(const unsigned *values) {
  __shared__ unsigned local[Bins];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * Bins + threadIdx.x; i < Count; i += gridDim.x * Bins) atomicAdd(&local[binOf(values[i])], 1);
  __syncthreads();
  atomicAdd(&histogram[threadIdx.x], local[threadIdx.x]);
}

std::vector<unsigned> values(Count);
std::array<unsigned, Bins> expected{}, found{};
for (unsigned i = 0; i < Count; ++i) ++expected[binOf(values[i] = i * i)];
unsigned *onDevice = allocate<unsigned>(Count);
cudaMemcpy(onDevice, values.data(), Count * sizeof(unsigned), cudaMemcpyHostToDevice);
tally<<<8, Bins>>>(onDevice);
cudaMemcpyFromSymbol(found.data(), histogram, sizeof found);
found == expected
// CHECK: (bool) true{{$}}

// expected-no-diagnostics
