// pow of a float and an int is computed in double, as on the host.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__global__ void run(float x, int n) { printf("%d %.10f %.10f\n", (int)sizeof(pow(x, n)), pow(x, n), std::pow(x, n)); }
run<<<1, 1>>>(1.1f, 7); cudaDeviceSynchronize();
// CHECK: 8 1.9487173957 1.9487173957
