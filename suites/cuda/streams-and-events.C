// One stream waits for another's event.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
__global__ void append(int *out, int digit) { *out = *out * 10 + digit; }
cudaStream_t first, second; cudaEvent_t start, done;
cudaStreamCreate(&first); cudaStreamCreate(&second); cudaEventCreate(&start); cudaEventCreate(&done);
cudaEventRecord(start, first);
append<<<1, 1, 0, first>>>(cell, 1);
cudaEventRecord(done, first);
cudaStreamWaitEvent(second, done);
append<<<1, 1, 0, second>>>(cell, 2);
(int)cudaStreamSynchronize(second)
// CHECK: (int) 0{{$}}
fetch(cell)
// CHECK-NEXT: (int) 12{{$}}
float milliseconds = -1;
cudaEventElapsedTime(&milliseconds, start, done) == cudaSuccess && milliseconds >= 0
// CHECK-NEXT: (bool) true{{$}}

// expected-no-diagnostics
