// A report of a barrier that some threads never reach shows that barrier.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
__global__ void split() {
  if (threadIdx.x == 0)
    __syncthreads();
  else
    __syncthreads();
}
split<<<1, 2>>>();
// CHECK: thread (0,0,0) of block (0,0,0) waits at a barrier
// CHECK: barrier-line.C:6:5: note: {{.*}} 'split'
