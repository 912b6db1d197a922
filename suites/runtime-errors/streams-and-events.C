// The codes for using streams, events and captures wrongly.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

cudaEvent_t timed, untimed;
cudaStream_t stream;
cudaGraph_t graph;
float took;
cudaEventCreate(&timed); cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
(int)cudaEventQuery(timed)
// CHECK: (int) 0{{$}}
(int)cudaEventElapsedTime(&took, timed, timed)
// CHECK-NEXT: (int) 400{{$}}
cudaEventRecord(timed); cudaEventRecord(untimed); cudaDeviceSynchronize();
(int)cudaEventElapsedTime(&took, timed, untimed)
// CHECK-NEXT: (int) 400{{$}}
(int)cudaStreamDestroy(nullptr)
// CHECK-NEXT: (int) 400{{$}}
(int)cudaStreamCreateWithFlags(&stream, 64)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaStreamCreate(&stream)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal)
// CHECK-NEXT: (int) 900{{$}}
(int)cudaStreamEndCapture(stream, &graph)
// CHECK-NEXT: (int) 401{{$}}
(int)cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaStreamSynchronize(stream)
// CHECK-NEXT: (int) 900{{$}}
(int)cudaStreamEndCapture(stream, &graph)
// CHECK-NEXT: (int) 901{{$}}
(int)cudaStreamSynchronize(stream)
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
