// Every kernel, the host and other variables agree on a variable's address.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
__device__ double table[4] = {0.5, 1.5, 2.5, 3.5};
__constant__ const short fixed[2] = {7, 8};
void **slot = allocate<void *>(2);
__global__ void locate(void **out) { out[0] = table; out[1] = (void *)fixed; }
locate<<<1, 1>>>(slot);

void *address; size_t size;
(int)cudaGetSymbolAddress(&address, table)
// CHECK: (int) 0{{$}}
address == fetch(slot)
// CHECK-NEXT: (bool) true{{$}}
cudaGetSymbolSize(&size, table); size
// CHECK-NEXT: (unsigned long) 32{{$}}
fetch((short *)fetch(slot + 1) + 1)
// CHECK-NEXT: (short) 8{{$}}

struct Link { double *third; const char *name; };
__device__ Link chain = {&table[2], "link"};
__global__ void follow(double *out) { *out = *chain.third + chain.name[1]; }
follow<<<1, 1>>>((double *)address);
double sum; cudaMemcpyFromSymbol(&sum, table, sizeof sum); sum
// CHECK-NEXT: (double) 107.50000{{$}}

cudaMemcpyFromSymbol(&sum, table, sizeof sum, 32)
// CHECK-NEXT: (cudaError_t) (cudaError::cudaErrorInvalidValue) : (unsigned int) 1{{$}}
cudaMemcpyFromSymbol(&sum, size, sizeof sum)
// CHECK-NEXT: (cudaError_t) (cudaError::cudaErrorInvalidSymbol) : (unsigned int) 13{{$}}

// expected-no-diagnostics
