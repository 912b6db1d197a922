// A capture ends in the stream that began it, once every other stream has joined that one.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__global__ void k() {}
cudaStream_t first, second; cudaEvent_t event; cudaGraph_t graph; int *p;
cudaStreamCreate(&first); cudaStreamCreate(&second); cudaEventCreate(&event);
k<<<1, 1>>>(); cudaDeviceSynchronize();
void branch(cudaStreamCaptureMode mode) {
  cudaStreamBeginCapture(first, mode); cudaEventRecord(event, first); cudaStreamWaitEvent(second, event);
  k<<<1, 1, 0, second>>>();
}
branch(cudaStreamCaptureModeRelaxed);
(int)cudaMalloc(&p, 4)
// CHECK: (int) 0{{$}}
cudaEventRecord(event, second); cudaStreamWaitEvent(first, event);
(int)cudaStreamEndCapture(first, &graph)
// CHECK-NEXT: (int) 0{{$}}
branch(cudaStreamCaptureModeGlobal);
(int)cudaStreamEndCapture(first, &graph)
// CHECK-NEXT: (int) 904{{$}}
