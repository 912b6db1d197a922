// The toolkit's functions on floats of 16 bits and fewer.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include "Inputs/sweep.cuh"

using f16 = __half;
using f16x2 = __half2;
using bf16 = __nv_bfloat16;
using bf16x2 = __nv_bfloat162;

#define FUNCTIONS(T, n)                                                                            \
  CPP2(T, T, T, __hadd##n##_rn(a, b)) CPP2(T, T, T, __hsub##n##_sat(a, b))                         \
  CPP2(T, T, T, __hmul##n##_rn(a, b)) CPP3(T, T, T, T, __hfma##n(a, b, c))                         \
  CPP3(T, T, T, T, __hfma##n##_relu(a, b, c)) CPP1(T, T, __hneg##n(a)) CPP1(T, T, __habs##n(a))    \
  CPP2(T, T, T, __hmax##n(a, b)) CPP2(T, T, T, __hmin##n##_nan(a, b))
#define SCALAR(T, name)                                                                            \
  FUNCTIONS(T, ) CPP2(u32, T, T, __hlt(a, b) + 2 * __hequ(a, b) + 4 * __hisnan(a) + 8 * __hisinf(b)) \
  CPP1(T, T, hrint(a)) CPP1(T, T, hfloor(a)) CPP1(T, f32, __float2##name(a))                       \
  CPP1(T, f32, __float2##name##_ru(a)) CPP1(T, f64, __double2##name(a)) CPP1(f32, T, __##name##2float(a)) \
  CPP1(s32, T, __##name##2int_rn(a)) CPP1(u64, T, __##name##2ull_rz(a)) CPP1(T, s64, __ll2##name##_rd(a))
#define PAIR(T) FUNCTIONS(T, 2) CPP2(T, T, T, __hgt2(a, b)) CPP2(u32, T, T, __hleu2_mask(a, b)) CPP1(T, T, __lowhigh2highlow(a))
#define EIGHT(format)                                                                              \
  CPP1(u32, f32, __nv_cvt_float_to_fp8(a, __NV_SATFINITE, format))                                 \
  CPP1(u32, f32, __nv_cvt_float_to_fp8(a, __NV_NOSAT, format))                                     \
  CPP1(u32, f64, __nv_cvt_double_to_fp8(a, __NV_SATFINITE, format))                                \
  CPP1(u32, f16x2, __nv_cvt_halfraw2_to_fp8x2(a, __NV_SATFINITE, format))                          \
  CPP1(u32, bf16, __nv_cvt_bfloat16raw_to_fp8(a, __NV_SATFINITE, format))                          \
  CPP1(f16x2, u16, __nv_cvt_fp8x2_to_halfraw2(a, format))

SWEEP {
  SCALAR(f16, half) SCALAR(bf16, bfloat16) PAIR(f16x2) PAIR(bf16x2) EIGHT(__NV_E4M3) EIGHT(__NV_E5M2)
  CPP1(f32, f32, float(__nv_fp8_e4m3(a))) CPP1(f32, f32, float(__nv_fp8_e8m0(a)))
  CPP1(f32, f32, float(__nv_fp6_e2m3(a))) CPP1(f32, f32, float(__nv_fp4_e2m1(a)))
}
