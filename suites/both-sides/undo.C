// .undo takes a kernel, a variable and a macro from both sides.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();

#define STEP 1
__device__ int total = 10;
__global__ void add(int *out) { *out = total += STEP; }
add<<<1, 1>>>(cell);
fetch(cell)
// CHECK: (int) 11{{$}}
.undo 5

#define STEP 2
__device__ int total = 10;
__global__ void add(int *out) { *out = total += STEP; }
add<<<1, 1>>>(cell);
fetch(cell)
// CHECK-NEXT: (int) 12{{$}}

// A kernel that stays is linked again with the new definition of what it calls.
__device__ int part();
__global__ void whole(int *out) { *out = part(); }
__device__ int part() { return 3; }
whole<<<1, 1>>>(cell); fetch(cell)
// CHECK-NEXT: (int) 3{{$}}
.undo 2
__device__ int part() { return 4; }
whole<<<1, 1>>>(cell); fetch(cell)
// CHECK-NEXT: (int) 4{{$}}

// expected-no-diagnostics
