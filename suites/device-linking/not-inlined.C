// Linking inlines nothing that asks to stay a call.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

__device__ __noinline__ int helper(int n) { return n * n; }
__global__ void caller(int *out) { *out = helper(*out); }
.ptx caller
// CHECK: .func {{.*}} _Z6helperi(
// CHECK: .entry _Z6callerPi(
// CHECK: call.uni

// expected-no-diagnostics
