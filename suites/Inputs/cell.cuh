// A place for a kernel's result, and a way to read it.
#pragma once

template <class T> T *allocate(int count = 1) {
  T *pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  cudaMemset(pointer, 0, count * sizeof(T));
  return pointer;
}

template <class T> T fetch(const T *pointer) {
  T value = T(-1);
  cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}
