// A __managed__ variable is one object on both sides.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

__managed__ int counter = 5;
__device__ __managed__ float ratios[3];
__global__ void scale() { counter *= 2; ratios[2] = counter / 4.0f; }
scale<<<1, 1>>>();
cudaDeviceSynchronize();
counter
// CHECK: (int) 10{{$}}
counter += 1;
__global__ void again() { counter += 100; }
again<<<1, 1>>>();
int copy; (int)cudaMemcpyFromSymbol(&copy, counter, sizeof copy)
// CHECK-NEXT: (int) 0{{$}}
copy
// CHECK-NEXT: (int) 111{{$}}
ratios
// CHECK-NEXT: (float[3]) { 0.00000f, 0.00000f, 2.50000f }{{$}}

// expected-no-diagnostics
