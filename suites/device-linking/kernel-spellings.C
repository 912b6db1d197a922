// A kernel is found however it is declared or reached.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();

extern "C" __global__ void plain(int *out) { *out = 1; }
static __global__ void internal(int *out) { *out = *out * 10 + 2; }
namespace { __global__ void unnamed(int *out) { *out = *out * 10 + 3; } }
namespace deep::er { __global__ void __launch_bounds__(32) nested(int *out) { *out = *out * 10 + 4; } }
#define KERNEL(name, digit) void __global__ name(int *out) { *out = *out * 10 + digit; }
KERNEL(fromMacro, 5)
__global__ void declaredFirst(int *out);
void launchDeclared() { declaredFirst<<<1, 1>>>(cell); }
KERNEL(declaredFirst, 6)

plain<<<1, 1>>>(cell);
internal<<<1, 1>>>(cell);
unnamed<<<1, 1>>>(cell);
auto pointer = deep::er::nested;
pointer<<<1, 1>>>(cell);
void *arguments[] = {&cell};
cudaLaunchKernel((void *)fromMacro, dim3(1), dim3(1), arguments, 0, nullptr);
launchDeclared();
fetch(cell)
// CHECK: (int) 123456{{$}}

cudaFuncAttributes attributes;
(int)cudaFuncGetAttributes(&attributes, deep::er::nested)
// CHECK-NEXT: (int) 0{{$}}
attributes.maxThreadsPerBlock
// CHECK-NEXT: (int) 32{{$}}

// expected-no-diagnostics
