// fma.rn.bf16 and cvt.rn.bf16.s32 round once.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
#include <cuda_bf16.h>
__managed__ unsigned short r[4];
__global__ void k(float a, float b, float c, int i, double d) {
  r[0] = __bfloat16_as_ushort(__hfma(__float2bfloat16(a), __float2bfloat16(b), __float2bfloat16(c)));
  r[1] = __bfloat16_as_ushort(__int2bfloat16_rn(i));
  r[2] = __bfloat16_as_ushort(__double2bfloat16(d));
  r[3] = __bfloat16_as_ushort(__ll2bfloat16_rn(i));
}
k<<<1, 1>>>(1.0078125f, 1.5f, -0x1p-40f, 0x01010001, 0x1.0100000001p0); cudaDeviceSynchronize();
printf("%x %x %x %x\n", r[0], r[1], r[2], r[3]);
// CHECK: 3fc1 4b81 3f81 4b81{{$}}
