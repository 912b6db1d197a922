// Units share device functions and variables, and each keeps its own statics and template instances.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %warplit run -rdc=true main.cu scale.cu | FileCheck %s
// RUN: %warplit run one.cu two.cu | FileCheck %s --check-prefix=OWN
// RUN: cat script | %cling -x cuda %if compiler-nvcc %{-rdc=true%} | FileCheck %s
// REQUIRES: cuda-runtime
// CHECK: {{^}}42{{$}}
// OWN: {{^}}111 222{{$}}

//--- scale.cu
__device__ int factor = 3;
__device__ int scale(int n) { return n * factor; }
//--- main.cu
#include <cstdio>
extern __device__ int factor;
__device__ int scale(int);
__managed__ int got;
__global__ void run() { got = scale(6); }
int main() {
  int seven = 7;
  cudaMemcpyToSymbol(factor, &seven, sizeof seven);
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("%d\n", got);
}
//--- script
.link scale.cu
.L main.cu
main();
//--- common.cuh
#include <cstdio>
__device__ int units;
static __managed__ int got;
template <class T> __global__ void hundreds(T *sum) { *sum += 100 * DIGIT; }
static __global__ void tens(int *sum) { *sum += 10 * DIGIT + units; }
static int digits() {
  int digit = DIGIT;
  cudaMemcpyToSymbol(units, &digit, sizeof digit);
  hundreds<<<1, 1>>>(&got);
  tens<<<1, 1>>>(&got);
  cudaDeviceSynchronize();
  return got;
}
//--- one.cu
#define DIGIT 1
#include "common.cuh"
int two();
int main() {
  int first = digits();
  printf("%d %d\n", first, two());
}
//--- two.cu
#define DIGIT 2
#include "common.cuh"
int two() { return digits(); }
