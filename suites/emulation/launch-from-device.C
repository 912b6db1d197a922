// The device runtime is refused by name.
// RUN: cat %s | not %cling -x cuda -rdc=true 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
parent<<<1, 1>>>();
// CHECK: error: cannot compile kernel 'parent()' for the CPU: it calls {{.*}} of the device runtime, which needs a GPU
