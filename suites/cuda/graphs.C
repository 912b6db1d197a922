// A kernel and a variable may be used for the first time during a capture, or in a node.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
__device__ int increment = 5;
__global__ void add(int *out) { *out += increment; }
cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t plan;
cudaStreamCreate(&stream);
cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
add<<<1, 1, 0, stream>>>(cell);
add<<<1, 1, 0, stream>>>(cell);
(int)cudaStreamEndCapture(stream, &graph)
// CHECK: (int) 0{{$}}
cudaGraphInstantiate(&plan, graph, 0);
for (int i = 0; i < 3; ++i) cudaGraphLaunch(plan, stream);
fetch(cell)
// CHECK-NEXT: (int) 30{{$}}

__global__ void negate(int *out) { *out = -*out; }
void *arguments[] = {&cell};
cudaKernelNodeParams parameters{(void *)negate, dim3(1), dim3(1), 0, arguments, nullptr};
cudaGraphNode_t node;
cudaGraphCreate(&graph, 0);
(int)cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters)
// CHECK-NEXT: (int) 0{{$}}
cudaGraphInstantiate(&plan, graph, 0);
cudaGraphLaunch(plan, stream);
fetch(cell)
// CHECK-NEXT: (int) -30{{$}}

// expected-no-diagnostics
