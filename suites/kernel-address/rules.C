// Clang's rules on naming a kernel in host, device and host-device code.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

__global__ void kernel() {}
using Kernel = void (*)();

Kernel onHost() { return kernel; }
__device__ Kernel onDevice() { return kernel; }
__host__ __device__ Kernel onBoth() { return kernel; }
onHost() == onBoth()
// CHECK: (bool) true{{$}}

kernel(); // expected-error {{call to global function 'kernel' not configured}}
void plain() {}
plain<<<1, 1>>>(); // expected-error {{kernel call to non-global function 'plain'}}

// A launch on the device needs relocatable device code, which warplit does not make.
__global__ void parent() { kernel<<<1, 1>>>(); } // expected-error {{launch}}
