// __cluster_dims__ and __maxnreg__ reach the PTX, as with nvcc.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
template <int N> __global__ void __cluster_dims__(N, 2, 1) fixed() {}
auto *instance = fixed<4>;
.ptx fixed
// CHECK: .explicitcluster
// CHECK-NEXT: .reqnctapercluster 4, 2, 1
__global__ void __cluster_dims__() open_ended() {}
.ptx open_ended
// CHECK: .explicitcluster
// CHECK-NOT: .reqnctapercluster
__global__ void __maxnreg__(40) thrifty() {}
.ptx thrifty
// CHECK: .maxnreg 40{{$}}
// expected-no-diagnostics
