// A trap is a failure of the launch.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__global__ void stop() { __trap(); }
stop<<<1, 1>>>(); // expected-error {{launched here faulted: unspecified launch failure (cudaErrorLaunchFailure)}}
(int)cudaDeviceSynchronize()
// CHECK: (int) 719{{$}}
