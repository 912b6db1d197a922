// PTX's exact arithmetic and comparisons on 16-bit floats.
#include "Inputs/sweep.cuh"

#define ARITHMETIC(modifiers, T)                                                                   \
  BINARY("add" modifiers, T) BINARY("sub" modifiers, T) BINARY("mul" modifiers, T) TERNARY("fma" modifiers, T)
#define EXTREMES(modifiers, T) BINARY("min" modifiers, T) BINARY("max" modifiers, T)
#define SIGNS(modifiers, T) UNARY("abs" modifiers, T) UNARY("neg" modifiers, T) EXTREMES(modifiers, T)
#define COMMON(T)                                                                                  \
  ARITHMETIC(".rn", T) TERNARY("fma.rn.relu", T) SIGNS("", T) EXTREMES(".NaN", T)                  \
  EXTREMES(".xorsign.abs", T) EXTREMES(".NaN.xorsign.abs", T)                                      \
  PTX2("set.lt." #T "." #T, T, T, T) PTX2("set.neu.u32." #T, u32, T, T)
#define HALF_ONLY(T)                                                                               \
  ARITHMETIC(".rn.ftz", T) ARITHMETIC(".rn.sat", T) TERNARY("fma.rn.ftz.relu", T) SIGNS(".ftz", T) \
  PTX2("set.eq.ftz." #T "." #T, T, T, T)
#define COMPARE(test, T, P)                                                                        \
  SETP("setp." test, T) ASM2("setp." test "." #P, WITH_PREDICATES("setp." test "." #P " p|q, %1, %2"), u32, P, P)
#define COMPARISONS(T, P) COMPARE("eq", T, P) COMPARE("gtu", T, P) COMPARE("le", T, P) COMPARE("nan", T, P)

SWEEP {
  COMMON(f16) COMMON(f16x2) COMMON(bf16) COMMON(bf16x2) HALF_ONLY(f16) HALF_ONLY(f16x2)
  COMPARISONS(f16, f16x2) COMPARISONS(bf16, bf16x2) COMPARE("lt.ftz", f16, f16x2)
  PTX2("set.lt.f16.f32", f16, f32, f32) PTX2("set.gt.bf16.f64", bf16, f64, f64)
  PTX2("set.ge.u16.f16", u16, f16, f16)
}
