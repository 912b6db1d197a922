// nvcc takes this name, which only headers that it does not include use.
// RUN: cat %s | %cling -x cuda -DN=6 | FileCheck %s
// REQUIRES: cuda-toolkit
N * 7
// CHECK: (int) 42
