// Under -rdc, a static device variable is the same one before and after host code first uses it.
// RUN: %warplit run -x cu -rdc=true %s | FileCheck %s
// RUN: (cat %s && echo 'main();') | %cling -x cuda -rdc=true | FileCheck %s
// REQUIRES: cuda-runtime
// CHECK: {{^}}42{{$}}
#include <cstdio>
static __constant__ int factor;
static __managed__ int got;
__global__ void run() { got = 6 * factor; }
int main() {
  int seven = 7;
  cudaMemcpyToSymbol(factor, &seven, sizeof seven);
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("%d\n", got);
}
