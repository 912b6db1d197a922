// A grid must be a multiple of __cluster_dims__ (cudaErrorInvalidClusterSize).
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
__global__ void __cluster_dims__(2, 1, 1) k() {}
k<<<3, 1>>>();
(int)cudaGetLastError()
// CHECK: (int) 912{{$}}
