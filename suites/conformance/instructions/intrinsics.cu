// CUDA's intrinsic functions on integers, `float` and `double`, which reach the emulator as LLVM's
// intrinsics where the other sweeps reach it as inline PTX.
#include "Inputs/sweep.cuh"

#define ONE(D, A, name) CPP1(D, A, name(a))
#define TWO(T, name) CPP2(T, T, T, name(a, b))
#define ROUNDED(T, name) TWO(T, name) ANY_OF_TWO_NANS
#define THREE(T, name) CPP3(T, T, T, T, name(a, b, c))
#define ARITHMETIC(T, stem, mode)                                                                  \
  ROUNDED(T, stem##add_##mode) ROUNDED(T, stem##sub_##mode) ROUNDED(T, stem##mul_##mode) ROUNDED(T, stem##div_##mode) \
  ONE(T, T, stem##rcp_##mode) ONE(T, T, stem##sqrt_##mode)
#define CASTS(T, real, mode)                                                                       \
  ONE(s32, T, __##real##2int_##mode) ONE(u32, T, __##real##2uint_##mode)                           \
  ONE(s64, T, __##real##2ll_##mode) ONE(u64, T, __##real##2ull_##mode)                             \
  ONE(T, s64, __ll2##real##_##mode) ONE(T, u64, __ull2##real##_##mode)
#define MODE(mode)                                                                                 \
  ARITHMETIC(f32, __f, mode) ARITHMETIC(f64, __d, mode) THREE(f32, __fmaf_##mode)                  \
  THREE(f64, __fma_##mode) ANY_OF_TWO_NANS CASTS(f32, float, mode) CASTS(f64, double, mode)                        \
  ONE(f32, s32, __int2float_##mode) ONE(f32, u32, __uint2float_##mode) ONE(f32, f64, __double2float_##mode)
#define SIGNS(stem, n) TWO(u32, stem##s##n) TWO(u32, stem##u##n)
#define PACKED(n)                                                                                  \
  ONE(u32, u32, __vabs##n) ONE(u32, u32, __vabsss##n) ONE(u32, u32, __vneg##n) ONE(u32, u32, __vnegss##n) \
  TWO(u32, __vadd##n) TWO(u32, __vaddss##n) TWO(u32, __vaddus##n) TWO(u32, __vsub##n)              \
  TWO(u32, __vsubss##n) TWO(u32, __vsubus##n) TWO(u32, __vhaddu##n) TWO(u32, __vcmpeq##n)          \
  TWO(u32, __vsetne##n) SIGNS(__vabsdiff, n) SIGNS(__vavg, n) SIGNS(__vmax, n) SIGNS(__vmin, n)    \
  SIGNS(__vsad, n) SIGNS(__vcmplt, n) SIGNS(__vcmpge, n) SIGNS(__vsetgt, n) SIGNS(__vsetle, n)
#define DPX(extreme)                                                                               \
  THREE(s32, __vi##extreme##3_s32) THREE(u32, __vi##extreme##3_u16x2) THREE(u32, __vi##extreme##3_s16x2_relu) \
  TWO(s32, __vi##extreme##_s32_relu) THREE(u32, __viadd##extreme##_u32) THREE(u32, __viadd##extreme##_s16x2) \
  THREE(u32, __viadd##extreme##_s16x2_relu)
#define FUNNEL(name) CPP3(u32, u32, u32, count, name(a, b, c))

SWEEP {
  MODE(rn) MODE(rz) MODE(rd) MODE(ru) PACKED(2) PACKED(4) DPX(max) DPX(min)
  ONE(f32, f32, __saturatef) ONE(s32, f64, __double2hiint) ONE(s32, f64, __double2loint)
  CPP2(f64, s32, s32, __hiloint2double(a, b)) ONE(f64, s32, __int2double_rn) ONE(f64, u32, __uint2double_rn)
  ONE(u32, u32, __brev) ONE(u64, u64, __brevll) ONE(s32, s32, __clz) ONE(s32, s64, __clzll)
  ONE(s32, s32, __ffs) ONE(s32, s64, __ffsll) ONE(s32, u32, __popc) ONE(s32, u64, __popcll)
  TWO(s32, __mulhi) TWO(u32, __umulhi) TWO(s64, __mul64hi) TWO(u64, __umul64hi) TWO(s32, __mul24)
  TWO(u32, __umul24) TWO(s32, __hadd) TWO(s32, __rhadd) TWO(u32, __uhadd) TWO(u32, __urhadd)
  THREE(s32, __sad) THREE(u32, __usad) THREE(u32, __byte_perm) THREE(s32, __dp4a) THREE(u32, __dp4a)
  THREE(s32, __dp2a_lo) THREE(u32, __dp2a_hi) CPP3(u32, u32, count, s32, __fns(a, b % 32, c >> 28))
  FUNNEL(__funnelshift_l) FUNNEL(__funnelshift_lc) FUNNEL(__funnelshift_r) FUNNEL(__funnelshift_rc)
}
