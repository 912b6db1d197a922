// ptxas refuses over 48 KiB of static shared memory, so this must not pass in silence.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
__global__ void k(int *p) { __shared__ int s[16384]; s[threadIdx.x] = 1; __syncthreads(); *p = s[1]; }
int *p; cudaMalloc(&p, 4); k<<<1, 2>>>(p); cudaDeviceSynchronize();
"end"
// CHECK: error: {{.*}}65536 bytes of static shared memory
