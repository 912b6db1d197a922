// Buffers of each kind, on the host and the device, that are close enough.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, thrust
#include <thrust/device_vector.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <warplit/expect.h>
using namespace warplit;

__global__ void thirds(float *out) { out[threadIdx.x] = threadIdx.x / 3.0f; }
thrust::device_vector<float> vector(3);
float *pointer = vector.data().get();
thirds<<<1, 3>>>(pointer);
std::vector<double> want{0, 1 / 3.0, 2 / 3.0};
expect_close(pointer, want.data(), 3);
expect_close(pointer, want);
expect_close(vector, want, 2);
expect_close(vector, {0, 0.33, 0.67}, {0, 0.01});
expect_close(vector.data(), {0, 0.33, 0.67}, 3, {0.02, 0});

__device__ long long table[2] = {-1, (1LL << 62) + 1};
expect_equal(table, {-1, (1LL << 62) + 1});
__half halves[] = {__float2half(0.1f), __float2half(-6e-8f), __float2half(INFINITY)};
expect_close(halves, {0.1, 0, INFINITY});
__nv_bfloat16 brains[] = {__float2bfloat16(3.14159f)};
expect_close(brains, {3.14159});
cudaGetLastError()
// CHECK: cudaSuccess

// expected-no-diagnostics
