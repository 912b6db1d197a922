// A kernel can use operator new.
// RUN: cat %s | %cling -x cuda | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int got;
__global__ void run() { int *cells = new int[2]{40, 2}; got = cells[0] + cells[1]; delete[] cells; }
run<<<1, 1>>>(); cudaDeviceSynchronize();
got
// CHECK: (int) 42{{$}}
