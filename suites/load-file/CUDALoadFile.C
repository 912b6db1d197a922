// A kernel from a file loaded by .L runs on the GPU.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

int gpus = 0;
cudaGetDeviceCount(&gpus)
// CHECK: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}
gpus >= 1
// CHECK-NEXT: (bool) true{{$}}

.L Inputs/answer.cu

int *onDevice = nullptr;
cudaMalloc(&onDevice, sizeof(int))
// CHECK-NEXT: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}
storeAnswer<<<1, 1>>>(onDevice);
cudaGetLastError()
// CHECK-NEXT: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}

int onHost = 0;
cudaMemcpy(&onHost, onDevice, sizeof(int), cudaMemcpyDeviceToHost)
// CHECK-NEXT: (cudaError_t) (cudaError::cudaSuccess) : (unsigned int) 0{{$}}
onHost
// CHECK-NEXT: (int) 42{{$}}

// expected-no-diagnostics
