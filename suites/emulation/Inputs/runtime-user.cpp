// A library that calls the runtime, with a kernel that is registered and launched as nvcc's are.
#include <cuda_runtime_api.h>

extern "C" {
void **__cudaRegisterFatBinary(void *);
void __cudaRegisterFunction(void **, const char *, char *, const char *, int, uint3 *, uint3 *,
                            dim3 *, dim3 *, int *);

int clear(int *cell) { return cudaMemset(cell, 0, sizeof *cell); }
int share(int *cell) {
  cudaIpcMemHandle_t handle;
  return cudaIpcGetMemHandle(&handle, cell);
}

#ifndef STATIC
static int *early = [] {
  void *cell = nullptr;
  cudaMallocManaged(&cell, sizeof(int));
  return static_cast<int *>(cell);
}();
int *allocated_early() { return early; }

int launch() {
  static char stub, image;
  __cudaRegisterFunction(__cudaRegisterFatBinary(&image), &stub, nullptr, "_Z5scalePf", -1, 0, 0, 0,
                         0, 0);
  return cudaLaunchKernel(&stub, 1, 1, nullptr, 0, nullptr);
}
#endif
}
