// PTX's approximate instructions are within the errors that its manual states. Some of its bounds are
// from the correctly rounded result, and so are half an ulp more here.
#include "Inputs/accuracy.cuh"

#define NEAR(stem, T, flushes, truth, ...) UNARY(stem, T) WITHIN(T, flushes, truth, true, __VA_ARGS__)
#define WAVE(name, ftz, flushes)                                                                   \
  UNARY(#name ".approx" ftz, f32)                                                                  \
  WITHIN(f32, flushes, name##l(a), !isfinite(a) || fabsl(a) <= 100 * M_PI, 0, 0,                   \
         exp2l(fabsl(a) <= 2 * M_PI ? -20.5 : -14.7))
#define FLOATS(ftz, flushes)                                                                       \
  NEAR("rcp.approx" ftz, f32, flushes, 1 / a, 1.5)                                                 \
  NEAR("sqrt.approx" ftz, f32, flushes, sqrtl(a), 1, 0x1p-23)                                      \
  NEAR("rsqrt.approx" ftz, f32, flushes, 1 / sqrtl(a), 0, exp2l(-22.9))                            \
  NEAR("ex2.approx" ftz, f32, flushes, exp2l(a), 2.5)                                              \
  NEAR("lg2.approx" ftz, f32, flushes, log2l(a), 0, 0x1p-22, 0x1p-22)                              \
  WAVE(sin, ftz, flushes) WAVE(cos, ftz, flushes)                                                  \
  BINARY("div.full" ftz, f32) WITHIN(f32, flushes, a / b, true, 2.5)                               \
  BINARY("div.approx" ftz, f32)                                                                    \
  WITHIN(f32, flushes, fabsl(b) > 0x1p126 ? a * (0 / b) * (isinf(b) ? 1 : 0) : a / b, !(fabsl(b) < 0x1p-126) || b == 0, 2.5)
#define HALVES_OF(H, B)                                                                            \
  NEAR("ex2.approx", H, false, exp2l(a), 1, exp2l(-9.9))                                           \
  NEAR("ex2.approx.ftz", B, true, exp2l(a), 0, 0x1p-7)                                             \
  NEAR("tanh.approx", H, false, tanhl(a), 0, 0, exp2l(-10.987))                                    \
  NEAR("tanh.approx", B, false, tanhl(a), 0, 0, 1.5 * 0x1p-8)

SWEEP {
  FLOATS("", false) FLOATS(".ftz", true) HALVES_OF(f16, bf16) HALVES_OF(f16x2, bf16x2)
  NEAR("tanh.approx", f32, false, tanhl(a), 0, 0x1p-11)
  NEAR("rsqrt.approx", f64, false, 1 / sqrtl(a), 2)
  // These read the upper word alone, so a NaN whose payload is all in the lower is an infinity.
  UNARY("rcp.approx.ftz", f64) WITHIN(f64, true, 1 / a, !isnan(a) || operands[0] << 12 >> 44, 0, 0x1p-19)
  UNARY("rsqrt.approx.ftz", f64) WITHIN(f64, true, 1 / sqrtl(a), !isnan(a) || operands[0] << 12 >> 44, 0, 0x1p-19)
}
