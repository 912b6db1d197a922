// A variable may start with its own address, which nvcc refuses as circular.
// RUN: cat %s | %cling -x cuda | FileCheck %s
// REQUIRES: cuda-runtime
// UNSUPPORTED: compiler-nvcc
struct Link { Link *self; int value; };
__device__ Link chain = {&chain, 7};
__managed__ int got;
__global__ void follow() { got = chain.self->self->value; }
follow<<<1, 1>>>(); cudaDeviceSynchronize();
got
// CHECK: (int) 7{{$}}
