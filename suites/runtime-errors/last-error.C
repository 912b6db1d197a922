// An ordinary error is kept until it is read, and spoils nothing.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

(int)cudaSetDevice(99)
// CHECK: (int) 101{{$}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 0{{$}}
(int)cudaPeekAtLastError()
// CHECK-NEXT: (int) 101{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 101{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
