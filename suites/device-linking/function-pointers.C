// A pointer to a device function means the same in every kernel.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
using Operation = int (*)(int);
Operation *slot = allocate<Operation>();
__global__ void callSlot(int *out, Operation *slot) { *out = (*slot)(7); }

__device__ int square(int n) { return n * n; }
__global__ void chooseSquare(Operation *slot) { *slot = square; }
chooseSquare<<<1, 1>>>(slot);
callSlot<<<1, 1>>>(cell, slot);
fetch(cell)
// CHECK: (int) 49{{$}}

// The kernel has run already, and now reaches a function that is newer than itself.
__device__ int negate(int n) { return -n; }
__device__ Operation chosen = negate;
Operation copy;
cudaMemcpyFromSymbol(&copy, chosen, sizeof copy);
cudaMemcpy(slot, &copy, sizeof copy, cudaMemcpyHostToDevice);
callSlot<<<1, 1>>>(cell, slot);
fetch(cell)
// CHECK-NEXT: (int) -7{{$}}

__global__ void compare(int *out, Operation *slot) { *out = (*slot == negate) * 10 + (*slot == square); }
compare<<<1, 1>>>(cell, slot);
fetch(cell)
// CHECK-NEXT: (int) 10{{$}}

// expected-no-diagnostics
