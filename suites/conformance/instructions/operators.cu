// C++'s own arithmetic, and the exact functions of the maths library, with and without --ftz.
// FOREACH: %{ftz} = false, true
// RUN: %warplit run -arch=sm_90 --ftz=%{ftz} %s | diff %S/Inputs/recorded/operators-ftz-%{ftz}.txt -
#include "Inputs/sweep.cuh"

#define DIVISIONS(T) CPP2(T, T, T, a / b) CPP2(T, T, T, rest(a, b)) CPP2(T, T, count, a << b) CPP2(T, T, count, a >> b)
#define CASTS(T, I) CPP1(I, T, I(a)) CPP1(T, I, T(a))
// A compiler may move a negation into a neighbour, which shows in the sign of a NaN.
#define FLOATS(T)                                                                                  \
  CPP2(T, T, T, a + b) ANY_OF_TWO_NANS CPP2(T, T, T, a - b) ANY_OF_TWO_NANS                  \
  CPP2(T, T, T, a * b) ANY_OF_TWO_NANS CPP2(T, T, T, a / b) ANY_OF_TWO_NANS                  \
  CPP3(T, T, T, T, fma(a, b, c)) ANY_OF_TWO_NANS                                                \
  CPP2(T, T, T, -(a + b)) ANY_NAN(T) CPP1(T, T, fabs(a)) ANY_NAN(T) CPP1(T, T, sqrt(a))                     \
  CPP2(u32, T, T, a < b) CPP2(u32, T, T, a == b) CPP2(u32, T, T, !(a >= b))                        \
  CPP2(T, T, T, fmin(a, b)) ANY_OF_TWO_NANS CPP2(T, T, T, fmax(a, b)) ANY_OF_TWO_NANS        \
  CPP2(T, T, T, copysign(a, b)) CPP1(T, T, floor(a)) CPP1(T, T, ceil(a)) CPP1(T, T, trunc(a))      \
  CPP1(T, T, rint(a)) CPP1(T, T, round(a)) CPP1(s64, T, llrint(a)) CPP1(s64, T, llround(a))        \
  CPP1(s32, T, ilogb(a)) CPP1(T, T, logb(a)) CPP2(T, T, count, ldexp(a, int(b)))                   \
  CPP2(T, T, T, fmod(a, b)) ANY_NAN(T) CPP2(T, T, T, remainder(a, b)) ANY_NAN(T)                   \
  CPP2(T, T, T, nextafter(a, b)) ANY_NAN(T) CPP2(T, T, T, fdim(a, b)) ANY_NAN(T)                   \
  CPP1(u32, T, isnan(a) + 2 * isinf(a) + 4 * isfinite(a) + 8 * signbit(a))                         \
  CASTS(T, s32) CASTS(T, u32) CASTS(T, s64) CASTS(T, u64)

// These have their own operands, so that they share no step with another row.
template <class T> __device__ __noinline__ T rest(T a, T b) { return a % b; }
template <class T> __device__ __noinline__ T fused(T a, T b, T c) { return a * b + c; }

SWEEP {
  DIVISIONS(u32) DIVISIONS(s32) DIVISIONS(u64) DIVISIONS(s64) FLOATS(f32) FLOATS(f64)
  CPP1(f64, f32, f64(a)) CPP1(f32, f64, f32(a))
  CPP3(f32, f32, f32, f32, fused(a, b, c)) CPP3(f64, f64, f64, f64, fused(a, b, c)) ANY_OF_TWO_NANS
}
