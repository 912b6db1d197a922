// sqrtf is correctly rounded, as it is with nvcc.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

__global__ void root(float *value) { *value = sqrtf(*value); }
.ptx root
// CHECK: sqrt.rn.f32

// expected-no-diagnostics
