// The assembler's complaint is reported at the launch.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, cuda-hardware

__global__ void nonsense() { asm volatile("no.such.instruction;"); }
nonsense<<<1, 1>>>(); // expected-error-re {{cannot compile kernel 'nonsense()': {{.*}}error}}
cudaGetLastError() != cudaSuccess
// CHECK: (bool) true{{$}}
