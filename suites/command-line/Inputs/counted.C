// RUN: cat %s | %cling -x cuda
__global__ void used(int *p) {
  if (threadIdx.x < 3)
    p[threadIdx.x] = 1;
}
__global__ void unused(int *p) { *p = 2; }
int *p;
cudaMalloc(&p, 16);
used<<<1, 32>>>(p);
