// Kernels are linked on whichever thread launches them first.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <thread>
#include <vector>
#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
template <int N> __global__ void add(int *out) { atomicAdd(out, N); }
std::vector<std::thread> threads;
for (int i = 0; i < 4; ++i)
  threads.emplace_back([] { add<1><<<1, 1>>>(cell); add<10><<<1, 1>>>(cell); cudaDeviceSynchronize(); });
for (auto &thread : threads) thread.join();
fetch(cell)
// CHECK: (int) 44{{$}}

// expected-no-diagnostics
