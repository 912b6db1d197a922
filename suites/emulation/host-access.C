// Host code that touches device memory is told which allocation it was.
// RUN: cat %s | not --crash %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

int *memory;
cudaMalloc(&memory, 16);
int value = memory[2];
// CHECK: host-access.C:[[@LINE-1]]: error: host code accessed device memory at offset 8 of the 16-byte allocation made at {{.*}}host-access.C:[[@LINE-2]]; copy it with cudaMemcpy
cudaMallocManaged(&memory, 16);
cudaFree(memory);
*memory = 1;
// CHECK: host-access.C:[[@LINE-1]]: error: host code accessed memory {{.*}} after it was freed at {{.*}}host-access.C:[[@LINE-2]]
