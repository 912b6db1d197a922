// CUDA 12 has other parameters for some calls, and names their later forms _v2 or _v3.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, cuda-12

#include <cstdio>
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
int *number, place;
cudaMallocManaged(&number, 4); *number = 0;
cudaMemAdvise(number, 4, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId); cudaMemPrefetchAsync(number, 4, 0);
cudaMemRangeGetAttribute(&place, 4, cudaMemRangeAttributePreferredLocation, number, 4);
place
// CHECK: (int) -1{{$}}

cudaStream_t stream; cudaStreamCaptureStatus status; cudaGraph_t graph; cudaGraphExec_t instance;
const cudaGraphNode_t *tips; cudaGraphNode_t nodes[2], from, to; size_t count;
cudaStreamCreate(&stream); cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
append<<<1, 1, 0, stream>>>(number, 1);
cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &tips, &count);
nodes[0] = tips[0];
append<<<1, 1, 0, stream>>>(number, 2);
cudaStreamUpdateCaptureDependencies(stream, nodes, 1, cudaStreamAddCaptureDependencies);
cudaStreamEndCapture(stream, &graph);
cudaGraphGetEdges(graph, &from, &to, &count);
printf("%zu %d\n", count, from == nodes[0]);
// CHECK-NEXT: {{^}}1 1{{$}}

cudaGraphRemoveDependencies(graph, &from, &to, 1); cudaGraphAddDependencies(graph, &to, &from, 1);
cudaGraphNodeGetDependencies(from, nodes, &count); cudaGraphNodeGetDependentNodes(to, nodes + 1, &count);
cudaGraphInstantiate(&instance, graph); cudaGraphLaunch(instance, stream); cudaDeviceSynchronize();
printf("%d %d %d %d\n", nodes[0] == to, nodes[1] == from, *number, cudaGetLastError());
// CHECK-NEXT: {{^}}1 1 21 0{{$}}
