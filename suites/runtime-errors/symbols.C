// The codes for using a device variable wrongly.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__device__ int pair[2];
int host[4];
(int)cudaMemcpyToSymbol(host, host, 4)
// CHECK: (int) 13{{$}}
(int)cudaMemcpyToSymbol(pair, host, 12)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpyFromSymbol(host, pair, 8, 4)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMemcpyToSymbol(pair, host, 4, 0, cudaMemcpyDeviceToHost)
// CHECK-NEXT: (int) 21{{$}}
(int)cudaMemcpyFromSymbol(host, pair, 4, 4)
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
