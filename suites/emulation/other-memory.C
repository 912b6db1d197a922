// Shared, local, constant and managed memory have bounds too.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"
int fault() { int code = cudaDeviceSynchronize(); cudaDeviceReset(); return code; }

__global__ void tile(int i) { __shared__ int a[4], b[4]; a[i] = 1; b[0] = a[0]; }
// expected-error@+1 {{at offset 16, past the end of the 16-byte __shared__ variable 'a'}}
tile<<<1, 1>>>(4);
fault()
// CHECK: (int) 700{{$}}
__global__ void dynamic() { extern __shared__ int cells[]; cells[threadIdx.x] = 1; }
// expected-error@+1 {{thread (2,0,0) of block (0,0,0) wrote 4 bytes at offset 8, past the end of the 8 bytes of dynamic shared memory}}
dynamic<<<1, 8, 8>>>();
fault()
// CHECK-NEXT: (int) 700{{$}}
__global__ void local(int *out, int i) { int own[3] = {*out, 2, 3}; *out = own[i]; }
// expected-error@+1 {{read 4 bytes at offset 12, past the end of a 12-byte local variable}}
local<<<1, 1>>>(allocate<int>(), 3);
fault()
// CHECK-NEXT: (int) 700{{$}}
__constant__ int table[2];
__global__ void look(int *out, int i) { *out = table[i]; }
// expected-error@+1 {{past the end of the 8-byte variable 'table'}}
look<<<1, 1>>>(allocate<int>(), 2);
fault()
// CHECK-NEXT: (int) 700{{$}}
int *managed, host = 0;
cudaMallocManaged(&managed, 2);
// expected-error@+1 {{wrote 4 bytes at offset 0, past the end of the 2-byte allocation}}
look<<<1, 1>>>(managed, 0);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{which is in no allocation; it may be host memory}}
look<<<1, 1>>>(&host, 0);
fault()
// CHECK-NEXT: (int) 700{{$}}
__device__ int descend(int *out) { return *out = descend(out) + 1; }
__global__ void endless(int *out) { descend(out); }
// expected-error@+1 {{overflowed its stack}}
endless<<<1, 1>>>(allocate<int>());
fault()
// CHECK-NEXT: (int) 700{{$}}
