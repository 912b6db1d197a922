// A function of the other side is an error, also when the call is reached through shared code.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

int hostOnly() { return 1; } // expected-note {{candidate function not viable}} expected-note {{declared here}}
__device__ int deviceOnly() { return 2; } // expected-note {{candidate function not viable}}

deviceOnly(); // expected-error {{no matching function for call to 'deviceOnly'}}
__global__ void direct() { hostOnly(); } // expected-error {{no matching function for call to 'hostOnly'}}

inline __host__ __device__ int shared() { return hostOnly(); } // expected-error {{reference to __host__ function 'hostOnly' in __host__ __device__ function}}
shared()
// CHECK: (int) 1{{$}}
__global__ void indirect() { shared(); } // expected-note {{called by 'indirect'}}
shared() + 1
// CHECK-NEXT: (int) 2{{$}}
