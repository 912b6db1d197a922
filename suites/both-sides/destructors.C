// Destructors run while CUDA is alive, and may launch kernels.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cstdio>
#include "../Inputs/cell.cuh"
__global__ void farewell(int *out) { *out = 77; }
struct Owner {
  int *cell = allocate<int>();
  ~Owner() {
    farewell<<<1, 1>>>(cell);
    int last = fetch(cell);
    printf("last %d, free %d\n", last, cudaFree(cell));
  }
};
Owner owner;
// CHECK: last 77, free 0{{$}}

// expected-no-diagnostics
