// A launch that is large enough to be optimised and shared among the cores is checked to its end.
// RUN: cat %s | %cling -x cuda -Xclang -verify
// REQUIRES: cuda-emulated
const int count = 1 << 22;
int *from, *to;
cudaMalloc(&from, 4 * count); cudaMalloc(&to, 4 * count); cudaMemset(from, 0, 4 * count - 4);
__global__ void reverse(int *to, const int *from, int end, int stray) {
  __shared__ int tile[256];
  int self = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x] = self < end ? from[self] + self : 0;
  __syncthreads();
  to[self == stray ? 0 : self] = tile[255 - threadIdx.x];
}
reverse<<<count / 256, 256>>>(to, from, count - 1, -1);
reverse<<<count / 256, 256>>>(to, from, count - 1, count - 1); // expected-error {{thread (255,0,0) of block (16383,0,0)}}
reverse<<<count / 256, 256>>>(to, from, count, -1); // expected-error {{uses unset memory: thread (255,0,0) of block (16383,0,0)}}
