// What a script tells gCling reaches both sides.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "cling/Interpreter/Interpreter.h"
#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
gCling->declare("#define SEVEN 7");
gCling->declare("__global__ void store(int *out) { *out = SEVEN; }");
gCling->process("store<<<1, 1>>>(cell); fetch(cell)");
// CHECK: (int) 7{{$}}

// expected-no-diagnostics
