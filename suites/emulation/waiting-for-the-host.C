// A kernel may wait for the host. Later work in its stream waits too, as do streams that follow it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <initializer_list>
#include "../Inputs/cell.cuh"
__global__ void step(volatile int *go, int *out, int digit) {
  while (!*go) {}
  *out = *out * 10 + digit;
}
int *flags, *cell = allocate<int>(), *other = allocate<int>();
cudaMallocHost(&flags, 2 * sizeof(int));
flags[0] = 0, flags[1] = 1;
cudaStream_t first, second;
for (auto *stream : {&first, &second}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
cudaEvent_t done;
cudaEventCreate(&done);
step<<<1, 1>>>(flags + 1, other, 0); cudaDeviceSynchronize();

step<<<1, 1, 0, first>>>(flags, cell, 1);
step<<<1, 1, 0, first>>>(flags + 1, cell, 2);
cudaEventRecord(done, first);
cudaStreamWaitEvent(second, done);
step<<<1, 1, 0, second>>>(flags + 1, cell, 3);
(int)cudaStreamQuery(second)
// CHECK: (int) 600{{$}}
(int)cudaEventQuery(done)
// CHECK-NEXT: (int) 600{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 0{{$}}
flags[0] = 1;
(int)cudaStreamSynchronize(second)
// CHECK-NEXT: (int) 0{{$}}
fetch(cell)
// CHECK-NEXT: (int) 123{{$}}

// expected-no-diagnostics
