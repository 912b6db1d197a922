// A launch that is impossible is refused at once, and spoils nothing.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__global__ void idle() {}
__global__ void __launch_bounds__(64) narrow() {}
// CUDA 13 has one code where CUDA 12 has two.
const int impossible = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
idle<<<1, 1025>>>();
(int)cudaGetLastError() - impossible
// CHECK: (int) 0{{$}}
idle<<<0, 1>>>();
(int)cudaGetLastError() - impossible
// CHECK-NEXT: (int) 0{{$}}
idle<<<dim3(1, 65536), 1>>>();
(int)cudaGetLastError() - impossible
// CHECK-NEXT: (int) 0{{$}}
idle<<<1, 1, 49 << 10>>>();
(int)cudaGetLastError()
// CHECK-NEXT: (int) 1{{$}}
narrow<<<1, 128>>>();
(int)cudaGetLastError()
// CHECK-NEXT: (int) 1{{$}}
(int)cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaLaunchCooperativeKernel((void *)idle, 1 << 20, 32, nullptr)
// CHECK-NEXT: (int) 720{{$}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
