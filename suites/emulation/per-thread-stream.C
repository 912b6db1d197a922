// With per-thread default streams, stream 0 is cudaStreamPerThread and can be captured.
// RUN: cat %s | %cling -x cuda --default-stream per-thread 2>&1 | FileCheck %s
// RUN: cat %s | %cling -x cuda -fgpu-default-stream=per-thread 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int n;
__global__ void k() { ++n; }
cudaGraph_t g; cudaGraphExec_t x; size_t nodes;
cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
k<<<1, 1>>>();
cudaStreamEndCapture(cudaStreamPerThread, &g); cudaGraphGetNodes(g, nullptr, &nodes);
(int)nodes
// CHECK: (int) 1{{$}}
cudaGraphInstantiate(&x, g, 0); cudaGraphLaunch(x, 0); cudaGraphLaunch(x, 0); cudaDeviceSynchronize();
n
// CHECK-NEXT: (int) 2{{$}}
(int)cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal)
// CHECK-NEXT: (int) 0{{$}}
cudaStreamEndCapture(0, &g);
