// An address that both sides see instantiates the kernel on both.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
template <int N> __global__ void store(int *out) { *out = N; }
template <int N> auto address() { return store<N>; }
address<8>()<<<1, 1>>>(cell);
fetch(cell)
// CHECK: (int) 8{{$}}

// expected-no-diagnostics
