// The instructions for 8-bit floats give what the toolkit's host code does.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
#include <cuda_fp8.h>
__host__ __device__ unsigned both_ways(unsigned short bits, __nv_fp8_interpretation_t format) {
  __half2_raw pair; pair.x = bits; pair.y = bits ^ 0x4321;
  __nv_fp8x2_storage_t of_floats = __nv_cvt_float2_to_fp8x2(__half22float2(pair), __NV_SATFINITE, format);
  unsigned agree = of_floats == __nv_cvt_halfraw2_to_fp8x2(pair, __NV_SATFINITE, format);
  __half2_raw back = __nv_cvt_fp8x2_to_halfraw2(bits, format);
  return agree * (of_floats << 16 | (back.x ^ back.y >> 1));
}
__managed__ unsigned got[2][65536];
__global__ void run() {
  int i = blockIdx.x * 256 + threadIdx.x;
  got[0][i] = both_ways(i, __NV_E4M3); got[1][i] = both_ways(i, __NV_E5M2);
}
run<<<256, 256>>>(); cudaDeviceSynchronize();
int same = 0;
for (int i = 0; i < 65536; ++i) same += got[0][i] == both_ways(i, __NV_E4M3) && got[1][i] == both_ways(i, __NV_E5M2);
same
// CHECK: (int) 65536{{$}}
