// A launch that is large enough to be optimised in full is checked as exactly.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"

const int count = (1 << 22) + 3;
int *cells = allocate<int>(count);
__global__ void number(int *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] += i;
}
number<<<count / 256 + 1, 256>>>(cells, count);
fetch(cells + 1000)
// CHECK: (int) 1000{{$}}
fetch(cells + count - 1)
// CHECK-NEXT: (int) 4194306{{$}}
__global__ void middle(int *out, int from, int to) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < from) return;
  if (i >= to) return;
  out[i] = -1;
}
middle<<<count / 256, 256>>>(cells, 1000, 5000);
fetch(cells + 999) + fetch(cells + 1000) + fetch(cells + 3000) + fetch(cells + 4999) + fetch(cells + 5000)
// CHECK-NEXT: (int) 5996{{$}}
// expected-error@+1 {{thread (3,0,0) of block (16384,0,0) read 4 bytes at offset 16777228, past the end}}
number<<<count / 256 + 1, 256>>>(cells, count + 1);
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 700{{$}}
