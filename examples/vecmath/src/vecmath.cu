#include <vecmath.h>

#include <algorithm>
#include <cmath>

namespace vecmath {
namespace {

int blocks_for(int count) { return std::min(count / VECMATH_BLOCK + 1, VECMATH_MAX_BLOCKS); }

template <class Real> __global__ void axpy_kernel(int count, Real a, const Real *x, Real *y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    y[i] += a * x[i];
}

__global__ void add_squares(int count, const float *x, float *sum) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(sum, x[i] * x[i]);
}

} // namespace

template <class Real> void axpy(int count, Real a, const Real *x, Real *y) {
  axpy_kernel<<<blocks_for(count), VECMATH_BLOCK>>>(count, a, x, y);
}
template void axpy(int, float, const float *, float *);
template void axpy(int, double, const double *, double *);

float norm(int count, const float *x) {
  float *sum = nullptr, result = NAN;
  cudaMalloc(&sum, sizeof result);
  cudaMemset(sum, 0, sizeof result);
  add_squares<<<blocks_for(count), VECMATH_BLOCK>>>(count, x, sum);
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return std::sqrt(result);
}

} // namespace vecmath
