#pragma once
#include <vector>

// A copy in device memory, which lasts until the test ends.
template <class Real> Real *upload(const std::vector<Real> &values) {
  Real *copy = nullptr;
  cudaMalloc(&copy, values.size() * sizeof(Real));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(Real), cudaMemcpyHostToDevice);
  return copy;
}
