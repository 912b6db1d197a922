// Inline PTX in a function of one input reaches a kernel of another.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cells = allocate<int>(32);
__device__ int lane() { int id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id; }
__global__ void lanes(int *out) { asm("add.s32 %0, %1, 100;" : "=r"(out[threadIdx.x]) : "r"(lane())); }
lanes<<<1, 32>>>(cells);
fetch(cells + 9)
// CHECK: (int) 109{{$}}

// expected-no-diagnostics
