// A report on a whole program gives the lines of its launches and allocations.
// DEFINE: %{run} = %warplit run -x cu %s
// RUN: not %{run} -- unset 2>&1 | FileCheck %s --check-prefix=UNSET
// RUN: %{run} -- leaves 2>&1 | FileCheck %s --check-prefix=LEAVES
// RUN: %{run} -- waits 2>&1 | FileCheck %s --check-prefix=WAITS --implicit-check-not=warning
// REQUIRES: cuda-emulated
#include <cstdio>
__global__ void twice(int *n) { *n *= 2; }
__global__ void greet() { printf("hello\n"); }

int main(int, char **arguments) {
  char mode = arguments[1][0];
  int *n;
  cudaMalloc(&n, 4);
  if (mode == 'u') twice<<<1, 1>>>(n);
  // UNSET: program-reports.C:[[@LINE-1]]: error: kernel 'twice(int*)' launched here uses unset memory
  // UNSET-SAME: allocation made at {{.*}}program-reports.C:[[@LINE-3]]
  greet<<<1, 1>>>();
  // LEAVES: program-reports.C:[[@LINE-1]]: warning: the program ended without waiting for kernel 'greet()'
  if (mode == 'w') cudaDeviceSynchronize();
  // WAITS: hello
}
