// PTX's exact arithmetic and comparisons on `float` and `double`.
#include "Inputs/sweep.cuh"

#define TWO(stem, T) BINARY(stem, T) ANY_OF_TWO_NANS
#define THREE(stem, T) TERNARY(stem, T) ANY_OF_TWO_NANS
#define SATURATING(modifiers, T)                                                                   \
  TWO("add" modifiers, T) TWO("sub" modifiers, T) TWO("mul" modifiers, T) THREE("fma" modifiers, T)
#define ROUNDED(modifiers, T)                                                                      \
  SATURATING(modifiers, T) TWO("div" modifiers, T) UNARY("rcp" modifiers, T) UNARY("sqrt" modifiers, T)
#define MODE(mode) ROUNDED(mode, f32) ROUNDED(mode ".ftz", f32) SATURATING(mode ".sat", f32) ROUNDED(mode, f64)
#define EXTREMES(modifiers, T) TWO("min" modifiers, T) TWO("max" modifiers, T)
#define SIGNS(modifiers, T) UNARY("abs" modifiers, T) UNARY("neg" modifiers, T) EXTREMES(modifiers, T)
#define COMPARE(test) SETP("setp." test, f32) SETP("setp." test, f64)
#define ORDER(test) COMPARE(test) COMPARE(test "u")
#define CLASS(test, T) ASM1("testp." test "." #T, WITH_PREDICATES("testp." test "." #T " p, %1"), u32, T)
#define CLASSES(T)                                                                                 \
  CLASS("finite", T) CLASS("infinite", T) CLASS("number", T) CLASS("notanumber", T)                \
  CLASS("normal", T) CLASS("subnormal", T)

// Products a little below the least normal number, some of which round up to it.
#define BARELY(text)                                                                               \
  ASM1(text " near the least normal", "{ .reg .b32 t; .reg .b64 w; and.b32 t, %1, 7; add.u32 t, t, 0x3f7ffffa; " \
       "cvt.f64.f32 w, t; mul.rn.f64 w, w, 0d3810000020000000; " text "; }", f32, u32)

SWEEP {
  BARELY("mul.rn.ftz.f32 %0, t, 0f00800001") BARELY("fma.rp.ftz.f32 %0, t, 0f00800001, 0f00000000")
  BARELY("cvt.rn.ftz.f32.f64 %0, w")
  MODE(".rn") MODE(".rz") MODE(".rm") MODE(".rp")
  SATURATING(".rn.ftz.sat", f32) TERNARY("mad.rn", f32) THREE("mad.rz", f64)
  BINARY("add", f32) TWO("mul", f64)
  SIGNS("", f32) SIGNS(".ftz", f32) SIGNS("", f64) BINARY("copysign", f32) BINARY("copysign", f64)
  EXTREMES(".NaN", f32) EXTREMES(".xorsign.abs", f32) EXTREMES(".ftz.NaN.xorsign.abs", f32)
  ORDER("eq") ORDER("ne") ORDER("lt") ORDER("le") ORDER("gt") ORDER("ge") COMPARE("num") COMPARE("nan")
  SETP("setp.eq.ftz", f32) SETP("setp.ltu.ftz", f32)
  SET_FLOAT("set.lt.f32.f32", f32) PTX2("set.geu.ftz.u32.f32", u32, f32, f32)
  PTX2("set.ne.s32.f64", u32, f64, f64)
  CLASSES(f32) CLASSES(f64)
  ASM1("literals", "{ .reg .f32 t; add.rn.f32 t, %1, 0f3FC00000; fma.rn.f32 %0, t, -2.5, 1e-3; }", f32, f32)
}
