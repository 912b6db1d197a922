// After a fault, each call that needs the device fails with its code.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__global__ void wild(int *out) { *out = 1; }
int *memory, count;
cudaStream_t stream;
(int)cudaMalloc(&memory, 4)
// CHECK: (int) 0{{$}}
wild<<<1, 1>>>(nullptr); // expected-error {{launched here faulted: an illegal memory access was encountered}}
(int)cudaMemcpy(&count, memory, 4, cudaMemcpyDeviceToHost)
// CHECK-NEXT: (int) 700{{$}}
(int)cudaMalloc(&memory, 4)
// CHECK-NEXT: (int) 700{{$}}
(int)cudaStreamCreate(&stream)
// CHECK-NEXT: (int) 700{{$}}
(int)cudaGetDeviceCount(&count)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaGetDevice(&count)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 700{{$}}
(int)cudaGetLastError()
// CHECK-NEXT: (int) 0{{$}}
wild<<<1, 1>>>(nullptr);
(int)cudaGetLastError()
// CHECK-NEXT: (int) 700{{$}}
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 700{{$}}
