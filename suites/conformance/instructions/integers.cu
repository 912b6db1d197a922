// PTX's integer arithmetic and comparisons.
#include "Inputs/sweep.cuh"

#define ARITHMETIC(T)                                                                              \
  BINARY("add", T) BINARY("sub", T) BINARY("mul.lo", T) BINARY("mul.hi", T) BINARY("div", T)       \
  BINARY("rem", T) BINARY("min", T) BINARY("max", T) TERNARY("mad.lo", T) TERNARY("mad.hi", T)     \
  TERNARY("sad", T) SETP("setp.lt", T) SETP("setp.ge", T)
#define WIDE(T, W) PTX2("mul.wide." #T, W, T, T) PTX3("mad.wide." #T, W, T, T, W)
#define SHORT(T) BINARY("mul24.lo", T) BINARY("mul24.hi", T) TERNARY("mad24.lo", T) TERNARY("mad24.hi", T)

// The first instruction leaves a carry for the second, and the second one for the result.
#define CHAIN(first, second, last, T)                                                              \
  ASM4(first "; " second " " #T,                                                                   \
       "{ .reg ." #T " t; " first "." #T " t, %1, %2; " second "." #T " t, %3, %4; " last "." #T " %0, t, t; }", \
       T, T, T, T, T)
#define MAD_CHAIN(half, T)                                                                         \
  ASM4("mad." half ".cc; madc " #T,                                                                \
       "{ .reg ." #T " t; mad." half ".cc." #T " t, %1, %2, %3; madc." half ".cc." #T " t, t, %4, %1; addc." #T " %0, t, t; }", \
       T, T, T, T, T)
#define CARRIES(T)                                                                                 \
  CHAIN("add.cc", "addc.cc", "addc", T) CHAIN("sub.cc", "subc.cc", "subc", T)                      \
  CHAIN("add.cc", "subc.cc", "addc", T) CHAIN("sub.cc", "addc.cc", "subc", T)                      \
  MAD_CHAIN("lo", T) MAD_CHAIN("hi", T)

#define COMBINED(operation)                                                                        \
  ASM3("setp.lt." operation ".s32 p|q",                                                            \
       WITH_PREDICATES("setp.lt.s32 p, %3, 0; setp.lt." operation ".s32 p|q, %1, %2, !p"), u32, s32, s32, s32)
#define PAIRS(stem) PTX2(stem ".s16x2", u32, u32, u32) PTX2(stem ".u16x2", u32, u32, u32)

SWEEP {
  ARITHMETIC(u16) ARITHMETIC(s16) ARITHMETIC(u32) ARITHMETIC(s32) ARITHMETIC(u64) ARITHMETIC(s64)
  UNARY("abs", s16) UNARY("abs", s32) UNARY("abs", s64)
  UNARY("neg", s16) UNARY("neg", s32) UNARY("neg", s64)
  WIDE(u16, u32) WIDE(s16, s32) WIDE(u32, u64) WIDE(s32, s64)
  SHORT(u32) SHORT(s32)
  BINARY("add.sat", s32) BINARY("sub.sat", s32) TERNARY("mad.hi.sat", s32) TERNARY("mad24.hi.sat", s32)
  CARRIES(u32) CARRIES(s32) CARRIES(u64)
  PAIRS("add") PAIRS("min") PAIRS("max")
  BINARY("min.relu", s32) BINARY("max.relu", s32)
  PTX2("min.relu.s16x2", u32, u32, u32) PTX2("max.relu.s16x2", u32, u32, u32)

  SETP("setp.eq", u32) SETP("setp.ne", u64) SETP("setp.le", s32) SETP("setp.gt", s32)
  SETP("setp.lo", u32) SETP("setp.ls", u32) SETP("setp.hi", u32) SETP("setp.hs", u32)
  COMBINED("and") COMBINED("or") COMBINED("xor")
  PTX2("set.lt.u32.s32", u32, s32, s32) PTX2("set.eq.s32.u64", u32, u64, u64)
  SET_FLOAT("set.gt.f32.s16", s16)
  ASM2("set.le.f16.u32", "{ .reg .f16 t; set.le.f16.u32 t, %1, %2; add.rn.f16 %0, t, t; }", f16, u32, u32)
  PTX3("slct.u32.s32", u32, u32, u32, s32) PTX3("slct.f64.s32", f64, f64, f64, s32)
  PTX3("slct.u16.f32", u16, u16, u16, f32) PTX3("slct.ftz.u32.f32", u32, u32, u32, f32)
  ASM2("a loop with a branch",
       "{ .reg .pred p; .reg .u32 n; and.b32 n, %2, 7; mov.u32 %0, %1; again: setp.eq.u32 p, n, 0; @p bra done;"
       "mad.lo.u32 %0, %0, 3, n; sub.u32 n, n, 1; bra again; done: }", u32, u32, count)
}
