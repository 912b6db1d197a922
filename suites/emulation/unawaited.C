// Host code may not use a result before it has waited for it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: cat %s | %cling -x cuda --checks=-sync 2>&1 | FileCheck %s --implicit-check-not=error
// REQUIRES: cuda-emulated
__managed__ int got, halves[2] = {1, 2};
__global__ void set(int *p) { *p = 42; }
int seen, *device, *pinned;
set<<<1, 1>>>(&got);
seen = got; // expected-error {{of the 4-byte variable 'got' without waiting for kernel 'set(int*)'}}
cudaDeviceSynchronize();
got
// CHECK: (int) 42

// What the kernel leaves alone is the host's to use.
set<<<1, 1>>>(halves); seen = halves[1];
seen
// CHECK: (int) 2

cudaMalloc(&device, 4); cudaMallocHost(&pinned, 4); set<<<1, 1>>>(device);
cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost);
seen = *pinned; // expected-error {{without waiting for the copy}}
cudaStreamSynchronize(0);
*pinned
// CHECK: (int) 42
