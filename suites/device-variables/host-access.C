// Host code sees only a placeholder of a device variable, and is told so.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

__device__ int onDevice = 5;
__constant__ float factors[2];
onDevice = 6; // expected-warning {{host code cannot read or write the device variable 'onDevice'}}
float first() { return factors[0]; } // expected-warning {{the device variable 'factors'}}
sizeof factors
// CHECK: (unsigned long) 8
