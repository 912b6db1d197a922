// A program that expects its kernel to fail gets the runtime's error, and its own status stands.
// RUN: %warplit run -x cu %s
// REQUIRES: cuda-runtime
#include <cassert>
__global__ void check(int n) { assert(n == 0); }
int main() {
  check<<<1, 1>>>(1);
  return cudaDeviceSynchronize() != cudaErrorAssert;
}
