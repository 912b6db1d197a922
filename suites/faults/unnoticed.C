// A fault that the script never asks about still fails it.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
// The messages are the interpreter's own.
// UNSUPPORTED: compiler-nvcc

__global__ void wild(int *out) { *out = 1; }
wild<<<1, 1>>>(nullptr);
// CHECK: unnoticed.C:[[@LINE-1]]: error: kernel 'wild(int*)' launched here faulted
