// A device lambda cannot reach the prompt's variables, and its error gives the capture to write.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

template <class F> __global__ void each(F f) { f(threadIdx.x); }
int *cells; // expected-note {{declared here}}
cudaMalloc(&cells, 16);
each<<<1, 4>>>([=] __device__(int i) { cells[i] = i; }); // expected-error {{capture it as [cells = cells]}}
each<<<1, 4>>>([cells = cells] __device__(int i) { cells[i] = i * i; });
.p cells[0:4]
// CHECK: { 0, 1, 4, 9 }
