// Blackwell's instructions for floats of 6 and 4 bits, and for scales, give what the toolkit's host code does.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_100a 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_100
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
struct Results { unsigned of[11]; };
template <class Pair> __host__ __device__ unsigned bits_of(Pair pair) { return pair.x | pair.y << 16; }
__host__ __device__ Results convert(unsigned short bits) {
  __nv_bfloat162_raw pair; pair.x = bits; pair.y = bits ^ 0x4321;
  float2 floats = __bfloat1622float2(pair);
  return {{__nv_cvt_float2_to_fp4x2(floats, __NV_E2M1, cudaRoundNearest),
           __nv_cvt_float2_to_fp6x2(floats, __NV_E2M3, cudaRoundNearest),
           __nv_cvt_float2_to_fp6x2(floats, __NV_E3M2, cudaRoundNearest),
           bits_of(__nv_cvt_fp4x2_to_halfraw2(bits, __NV_E2M1)),
           bits_of(__nv_cvt_fp6x2_to_halfraw2(bits & 0x3f3f, __NV_E2M3)),
           bits_of(__nv_cvt_fp6x2_to_halfraw2(bits & 0x3f3f, __NV_E3M2)),
           __nv_cvt_float2_to_e8m0x2(floats, __NV_NOSAT, cudaRoundZero),
           __nv_cvt_float2_to_e8m0x2(floats, __NV_SATFINITE, cudaRoundPosInf),
           __nv_cvt_bfloat162raw_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundZero),
           __nv_cvt_bfloat162raw_to_e8m0x2(pair, __NV_NOSAT, cudaRoundPosInf),
           bits_of(__nv_cvt_e8m0x2_to_bf162raw(bits))}};
}
__managed__ Results got[65536];
__global__ void run() { int i = blockIdx.x * 256 + threadIdx.x; got[i] = convert(i); }
.ptx run
// CHECK-DAG: cvt.rn.satfinite.e2m1x2.f32
// CHECK-DAG: cvt.rp.ue8m0x2.bf16x2
run<<<256, 256>>>(); cudaDeviceSynchronize();
int same = 0;
for (int i = 0; i < 65536; ++i) { Results wanted = convert(i); same += !memcmp(&got[i], &wanted, sizeof wanted); }
same
// CHECK: (int) 65536{{$}}
