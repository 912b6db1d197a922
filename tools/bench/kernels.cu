// Times five kinds of work on a GPU, and prints the best of several rounds of each, in ms.
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <mma.h>

constexpr int Taps = 64, Tile = 32, Side = 2048, Count = 1 << 24;

__global__ void empty() {}

__constant__ float taps[Taps];
__global__ void filter(const float *in, float *out) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[at], sum = 0;
  for (int round = 0; round < 8; ++round)
    for (int tap = 0; tap < Taps; ++tap)
      sum = sum * taps[(tap + round) % Taps] + value;
  out[at] = sum;
}

__global__ void tiled(const float *a, const float *b, float *product) {
  __shared__ float left[Tile][Tile], right[Tile][Tile];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * Tile + x, row = blockIdx.y * Tile + y;
  float sum = 0;
  for (int start = 0; start < Side; start += Tile) {
    left[y][x] = a[row * Side + start + x];
    right[y][x] = b[(start + y) * Side + column];
    __syncthreads();
    for (int k = 0; k < Tile; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  product[row * Side + column] = sum;
}

__global__ void reduce(const float *in, float *total) {
  __shared__ float partial[256];
  float sum = 0;
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < Count; at += gridDim.x * blockDim.x)
    sum += in[at];
  partial[threadIdx.x] = sum;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    atomicAdd(total, partial[0]);
}

__global__ void tensor(const half *a, const half *b, float *product) {
  using namespace nvcuda::wmma;
  int row = blockIdx.y * 16, column = (blockIdx.x * blockDim.y + threadIdx.y) * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < Side; k += 16) {
    load_matrix_sync(left, a + row * Side + k, Side);
    load_matrix_sync(right, b + column * Side + k, Side);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(product + row * Side + column, sum, Side, mem_row_major);
}

template <class Launch> void measure(const char *name, int launches, Launch launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9f, took = 0;
  for (int round = 0; round < 7; ++round) {
    cudaEventRecord(start);
    for (int count = 0; count < launches; ++count)
      launch();
    cudaEventRecord(stop);
    if (cudaEventSynchronize(stop) != cudaSuccess || cudaGetLastError() != cudaSuccess)
      abort();
    cudaEventElapsedTime(&took, start, stop);
    best = took < best ? took : best;
  }
  printf("%s %f\n", name, best);
}

int main() {
  float *in, *out, weights[Taps] = {0.5f, 0.25f};
  cudaMalloc(&in, Count * sizeof(float));
  cudaMalloc(&out, Count * sizeof(float));
  cudaMemset(in, 0, Count * sizeof(float));
  cudaMemcpyToSymbol(taps, weights, sizeof weights);
  const half *halves = reinterpret_cast<half *>(in);
  measure("empty", 5000, [&] { empty<<<1, 1>>>(); });
  measure("filter", 10, [&] { filter<<<Count / 256, 256>>>(in, out); });
  measure("tiled", 4,
          [&] { tiled<<<dim3(Side / Tile, Side / Tile), dim3(Tile, Tile)>>>(in, in, out); });
  measure("reduce", 100, [&] { reduce<<<2048, 256>>>(in, out); });
  measure("tensor", 10,
          [&] { tensor<<<dim3(Side / 64, Side / 16), dim3(32, 4)>>>(halves, halves, out); });
  return 0;
}
