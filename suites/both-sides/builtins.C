// Each side parses the other's builtins, and rejects one that is used on the wrong side.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

unsigned long long ticks() { return __builtin_ia32_rdtsc(); }
__device__ int lane() { return __nvvm_read_ptx_sreg_laneid(); }
ticks() > 0
// CHECK: (bool) true{{$}}

int hostLane() { return __nvvm_read_ptx_sreg_laneid(); } // expected-error {{reference to __device__ function '__nvvm_read_ptx_sreg_laneid' in __host__ function}}
__device__ void deviceTicks() { __builtin_ia32_rdtsc(); } // expected-error {{reference to __host__ function '__builtin_ia32_rdtsc' in __device__ function}}
