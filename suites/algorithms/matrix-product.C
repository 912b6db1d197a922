// A tiled matrix product, entered piece by piece, matches a host loop.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <vector>
#include "../Inputs/cell.cuh"
constexpr int Tile = 16, N = 48;
__device__ float dot(const float (&a)[Tile][Tile], const float (&b)[Tile][Tile]) {
  float sum = 0;
  for (int k = 0; k < Tile; ++k) sum += a[threadIdx.y][k] * b[k][threadIdx.x];
  return sum;
}
__global__ void multiply(const float *a, const float *b, float *c) {
  __shared__ float tileA[Tile][Tile], tileB[Tile][Tile];
  int row = blockIdx.y * Tile + threadIdx.y, column = blockIdx.x * Tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < N; start += Tile) {
    tileA[threadIdx.y][threadIdx.x] = a[row * N + start + threadIdx.x];
    tileB[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * N + column];
    __syncthreads();
    sum += dot(tileA, tileB);
    __syncthreads();
  }
  c[row * N + column] = sum;
}

std::vector<float> a(N * N), b(N * N), expected(N * N), found(N * N, -1);
for (int i = 0; i < N * N; ++i) { a[i] = i % 7; b[i] = i % 5 - 2; }
for (int i = 0; i < N * N; ++i)
  for (int k = 0; k < N; ++k) expected[i] += a[i / N * N + k] * b[k * N + i % N];

float *memory = allocate<float>(3 * N * N);
cudaMemcpy(memory, a.data(), N * N * sizeof(float), cudaMemcpyHostToDevice);
cudaMemcpy(memory + N * N, b.data(), N * N * sizeof(float), cudaMemcpyHostToDevice);
multiply<<<dim3(N / Tile, N / Tile), dim3(Tile, Tile)>>>(memory, memory + N * N, memory + 2 * N * N);
cudaMemcpy(found.data(), memory + 2 * N * N, N * N * sizeof(float), cudaMemcpyDeviceToHost);
found == expected
// CHECK: (bool) true{{$}}

// expected-no-diagnostics
