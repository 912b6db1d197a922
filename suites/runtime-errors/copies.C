// The codes for copies and fills that do not fit.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

int *memory, host[8];
(int)cudaMalloc(&memory, 16)
// CHECK: (int) 0{{$}}
(int)cudaMemcpy(memory, host, 32, cudaMemcpyHostToDevice)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpy(host, memory + 2, 16, cudaMemcpyDeviceToHost)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaMemcpy(memory, host, 4, (cudaMemcpyKind)7)
// CHECK-NEXT: (int) 21{{$}}
(int)cudaMemcpy(host, memory, 4, cudaMemcpyDefault)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaMemcpy2D(memory, 4, host, 8, 8, 2, cudaMemcpyHostToDevice)
// CHECK-NEXT: (int) 12{{$}}
(int)cudaMemset(memory, 0, 32)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemset(host, 0, 4)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpy(host, memory, 4, cudaMemcpyHostToDevice)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpy(memory, host, 4, cudaMemcpyDeviceToHost)
// CHECK-NEXT: (int) 1{{$}}

// expected-no-diagnostics
