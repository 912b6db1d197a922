// atomicMin and atomicMax of a block or the system compare unsigned numbers as unsigned.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ unsigned narrow[4] = {1, 1, 1, 1};
__managed__ unsigned long long wide[4] = {1, 1, 1, 1};
template <class T> __global__ void run(T *p, T most) {
  atomicMin_block(p, most); atomicMax_block(p + 1, most); atomicMin_system(p + 2, most); atomicMax_system(p + 3, most);
}
run<<<1, 1>>>(narrow, ~0u); run<<<1, 1>>>(wide, ~0ull); cudaDeviceSynchronize();
narrow
// CHECK: { 1, 4294967295, 1, 4294967295 }
wide
// CHECK: { 1, 18446744073709551615, 1, 18446744073709551615 }
