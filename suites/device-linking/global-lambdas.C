// A lambda outside any function can be given to a kernel, which nvcc refuses.
// RUN: cat %s | %cling -x cuda | FileCheck %s
// REQUIRES: cuda-runtime
// UNSUPPORTED: compiler-nvcc
#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
template <class F> __global__ void call(int *out, F f) { *out = f(); }
auto first = [] __host__ __device__() { return 5; };
auto second = [] __host__ __device__() { return 6; };
call<<<1, 1>>>(cell, second);
fetch(cell) * 10 + first()
// CHECK: (int) 65{{$}}
