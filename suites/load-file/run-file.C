// .x passes arguments to a function that launches a kernel of the same file.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
.x Inputs/launch.cu(cell, 4)
// CHECK: (int) 4{{$}}

// expected-no-diagnostics
