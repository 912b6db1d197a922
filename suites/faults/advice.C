// The CPU device names the faulting line, and a GPU says how to find it.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s --check-prefix=%if cuda-emulated %{CPU%} %else %{GPU%}
// REQUIRES: cuda-runtime
// The messages are the interpreter's own.
// UNSUPPORTED: compiler-nvcc
__global__ void store(int *p) { *p = 1; }
store<<<1, 1>>>(nullptr);
// CPU: advice.C:6:36: note: in 'store'
// GPU: note: to find the line, run the test again with --device cpu
