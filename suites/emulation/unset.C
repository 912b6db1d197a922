// Fresh memory does not read as zero, and a sum that starts from it is reported.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: cat %s | %cling -x cuda --checks=-unset 2>&1 | FileCheck %s --check-prefix=OFF --implicit-check-not=error
// REQUIRES: cuda-emulated
int *counter, *managed, *large;
cudaMalloc(&counter, 8); cudaMallocManaged(&managed, 4); cudaMalloc(&large, 200 << 20);
__global__ void peek(int *global, int *managed, int *large) {
  __shared__ int cells[2];
  int *heap = (int *)malloc(4);
  printf("%d %d %d %d %d %d\n", !*global, !*managed, !large[10 << 20], !large[(50 << 20) - 1], !*heap, !cells[threadIdx.x]);
}
peek<<<1, 1>>>(counter, managed, large); cudaDeviceSynchronize();
// CHECK: 0 0 0 0 0 0
// OFF: 1 1 1 1 1

__global__ void count(int *c) { atomicAdd(c, 1); }
count<<<1, 64>>>(counter); // expected-error-re {{uses unset memory: thread (0,0,0) of block (0,0,0), at {{.*}}unset.C:{{[0-9]+}}, updated 4 bytes at offset 0 of the 8-byte allocation}}
__global__ void add(int *c) { *c += 2; }
add<<<1, 1>>>(counter + 1); // expected-error {{uses unset memory}}
__global__ void tally() { __shared__ int bins[4]; atomicAdd(bins + threadIdx.x % 4, 1); }
tally<<<1, 8>>>(); // expected-error {{__shared__ variable 'bins', which nothing has written}}
cudaMemset(counter, 0, 8);
count<<<1, 64>>>(counter); add<<<1, 1>>>(counter + 1);
