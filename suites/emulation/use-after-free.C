// A use of freed memory names where it was allocated and where it was freed.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"
int fault() { int code = cudaDeviceSynchronize(); cudaDeviceReset(); return code; }

__global__ void store(int *out) { *out = 1; }
int *stale = allocate<int>();
cudaFree(stale);
int *fresh = allocate<int>();
// expected-error-re@+1 {{kernel 'store(int*)' {{.*}} of the 4-byte allocation made at {{.*}}free.C:9, after it was freed at {{.*}}free.C:10}}
store<<<1, 1>>>(stale);
fault()
// CHECK: (int) 700{{$}}

__global__ void heap(int *out, int mistake) {
  int *cells = (int *)malloc(8);
  cells[1] = 7;
  *out = cells[1];
  free(cells);
  if (mistake == 1) *out = cells[1];
  if (mistake == 2) free(cells);
}
fresh = allocate<int>();
heap<<<1, 1>>>(fresh, 0);
fetch(fresh)
// CHECK-NEXT: (int) 7{{$}}
// expected-error-re@+1 {{read 4 bytes at offset 4 of the 8-byte allocation made by the kernel {{.*}} after it was freed}}
heap<<<1, 1>>>(fresh, 1);
fault()
// CHECK-NEXT: (int) 700{{$}}
// expected-error@+1 {{called free on a pointer that malloc does not own}}
heap<<<1, 1>>>(allocate<int>(), 2);
fault()
// CHECK-NEXT: (int) 719{{$}}
