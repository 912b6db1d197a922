// An access that leaves its allocation by one element is reported, though a GPU allows it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"
int fault() { int code = cudaDeviceSynchronize(); cudaDeviceReset(); return code; }

__global__ void fill(int *out, int first) { out[first + (int)threadIdx.x] = 1; }
__global__ void sum(int *in, int count) { for (int i = 1; i <= count; ++i) in[0] += in[i]; }
__global__ void clear(char *bytes, int size) { memset(bytes, 0, size); }
__global__ void count(int *cells) { atomicAdd(cells + blockIdx.x, 1); }
__global__ void follow(int **table) { table[0][3] = 1; }
fill<<<1, 5>>>(allocate<int>(5), 0);
fault()
// CHECK: (int) 0{{$}}
// expected-error-re@+1 {{kernel 'fill(int*, int)' launched here faulted: an illegal memory access was encountered (cudaErrorIllegalAddress): thread (5,0,0) of block (0,0,0) wrote 4 bytes at offset 20, past the end of the 20-byte allocation made at {{.*}}out-of-bounds.C:17}}
fill<<<1, 6>>>(allocate<int>(5), 0);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{wrote 4 bytes at offset -4, before the start of the 20-byte allocation}}
fill<<<1, 1>>>(allocate<int>(5), -1);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{read 4 bytes at offset 12, past the end}}
sum<<<1, 1>>>(allocate<int>(3), 3);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{wrote 8 bytes at offset 0, past the end of the 7-byte}}
clear<<<1, 1>>>(allocate<char>(7), 8);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{of block (64,0,0) wrote 4 bytes at offset 256}}
count<<<65, 1>>>(allocate<int>(64));
fault()
// CHECK-NEXT: (int) 700{{$}}

// An index that lands in another allocation is still outside its own.
int *near = allocate<int>(), *far = allocate<int>();
// expected-error@+1 {{past the end of the 4-byte allocation}}
fill<<<1, 1>>>(near, far - near);
fault()
// CHECK-NEXT: (int) 700{{$}}
int *row = allocate<int>(3), **table = allocate<int *>();
cudaMemcpy(table, &row, sizeof row, cudaMemcpyHostToDevice);
// expected-error@+1 {{at offset 12, past the end of the 12-byte allocation}}
follow<<<1, 1>>>(table);
fault()
// CHECK-NEXT: (int) 700{{$}}

// A pointer may be outside, as long as the access is not.
fill<<<1, 5>>>(allocate<int>(5) - 1, 1);
fault()
// CHECK-NEXT: (int) 0{{$}}
