// libcu++'s types on both sides.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, libcudacxx

#include <cuda/atomic>
#include <cuda/std/array>
#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
__global__ void sum(int *out, cuda::std::array<int, 3> values) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(*out).fetch_add(values[threadIdx.x], cuda::memory_order_relaxed);
}
sum<<<1, 3>>>(cell, {1, 20, 300});
fetch(cell)
// CHECK: (int) 321{{$}}

// expected-no-diagnostics
