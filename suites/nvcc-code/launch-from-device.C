// A kernel launches another, through the device runtime.
// RUN: cat %s | %cling -x cuda -rdc=true | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int total;
__global__ void child(int n) { atomicAdd(&total, n); }
__global__ void parent() { child<<<2, 3>>>(7); }
parent<<<1, 1>>>(); cudaDeviceSynchronize();
total
// CHECK: (int) 42{{$}}
