// A launch this large is optimised in full, and its fault still has the right line of two.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
__global__ void mark(char *whole, char *lacking) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  whole[i] = 1;
  lacking[i] = 2;
}
char *whole, *lacking;
cudaMalloc(&whole, 1 << 22);
cudaMalloc(&lacking, (1 << 22) - 1);
mark<<<1 << 14, 256>>>(whole, lacking);
// CHECK: optimised-lines.C:7:14: note: in 'mark'
