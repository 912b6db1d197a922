// What the emulator lacks is an error that names it, once it is reached.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"

__global__ void odd(int reach) { if (reach) asm volatile("pmevent 1;"); }
odd<<<1, 1>>>(0);
(int)cudaGetLastError()
// CHECK: (int) 0{{$}}
// expected-error@+1 {{--device cpu cannot emulate the PTX instruction 'pmevent', in kernel 'odd(int)'; a test that needs a GPU says}}
odd<<<1, 1>>>(1);
(int)cudaGetLastError()
// CHECK-NEXT: (int) 801{{$}}

__global__ void event() { __nvvm_pm_event_mask(1); }
// expected-error@+1 {{cannot emulate the intrinsic 'llvm.nvvm.pm.event.mask'}}
event<<<1, 1>>>();

cudaIpcMemHandle_t handle;
// expected-error@+1 {{cannot emulate the function 'cudaIpcGetMemHandle'}}
(int)cudaIpcGetMemHandle(&handle, nullptr)
// CHECK-NEXT: (int) 801{{$}}
extern "C" int cublasCreate_v2(void *handle);
// expected-error@+1 {{cannot emulate the function 'cublasCreate_v2'}}
cublasCreate_v2(nullptr);
