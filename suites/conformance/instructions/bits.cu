// PTX's logic, shifts, bit fields and dot products.
#include "Inputs/sweep.cuh"

#define LOGIC(bits)                                                                                \
  PTX2("and.b" #bits, u##bits, u##bits, u##bits) PTX2("or.b" #bits, u##bits, u##bits, u##bits)     \
  PTX2("xor.b" #bits, u##bits, u##bits, u##bits) PTX1("not.b" #bits, u##bits, u##bits)             \
  PTX1("cnot.b" #bits, u##bits, u##bits) PTX2("shl.b" #bits, u##bits, u##bits, count)              \
  PTX2("shr.u" #bits, u##bits, u##bits, count) PTX2("shr.s" #bits, u##bits, u##bits, count)
#define FIELDS(T)                                                                                  \
  PTX1("bfind." #T, u32, T) PTX1("bfind.shiftamt." #T, u32, T) PTX3("bfe." #T, T, T, count, count)
#define COUNTS(bits)                                                                               \
  PTX1("popc.b" #bits, u32, u##bits) PTX1("clz.b" #bits, u32, u##bits)                             \
  PTX1("brev.b" #bits, u##bits, u##bits) FIELDS(u##bits) FIELDS(s##bits)                           \
  ASM4("bfi.b" #bits, "bfi.b" #bits " %0, %1, %2, %3, %4;", u##bits, u##bits, u##bits, count, count)
#define BOUNDED(mode)                                                                              \
  PTX3("shf.l." mode ".b32", u32, u32, u32, count) PTX3("shf.r." mode ".b32", u32, u32, u32, count) \
  PTX2("bmsk." mode ".b32", u32, count, count) PTX2("szext." mode ".u32", u32, u32, count)         \
  PTX2("szext." mode ".s32", u32, u32, count)
#define WORDS(opcode) PTX3(opcode, u32, u32, u32, u32)
#define DOTS(types) WORDS("dp4a." types) WORDS("dp2a.lo." types) WORDS("dp2a.hi." types)
#define LOOK_UP(table) ASM3("lop3.b32 " table, "lop3.b32 %0, %1, %2, %3, " table ";", u32, u32, u32, u32)
#define PREDICATES(text)                                                                           \
  ASM2(text, WITH_PREDICATES("setp.lt.s32 p, %1, 0; setp.lt.s32 q, %2, 0; " text), u32, s32, s32)

SWEEP {
  LOGIC(16) LOGIC(32) LOGIC(64) COUNTS(32) COUNTS(64) BOUNDED("clamp") BOUNDED("wrap")
  WORDS("prmt.b32") WORDS("prmt.b32.f4e") WORDS("prmt.b32.b4e") WORDS("prmt.b32.rc8")
  WORDS("prmt.b32.ecl") WORDS("prmt.b32.ecr") WORDS("prmt.b32.rc16")
  DOTS("u32.u32") DOTS("u32.s32") DOTS("s32.u32") DOTS("s32.s32")
  LOOK_UP("0x80") LOOK_UP("0x1a") LOOK_UP("0xe8") LOOK_UP("(0xf0 & 0xcc) ^ ~0xaa & 255")
  ASM3("fns.b32", "{ .reg .b32 b, n; and.b32 b, %2, 31; shr.s32 n, %3, 28; fns.b32 %0, %1, b, n; }", u32, u32, count, s32)
  PREDICATES("and.pred p, p, q") PREDICATES("or.pred p, p, q") PREDICATES("xor.pred p, p, q")
  PREDICATES("not.pred p, q")
  ASM2("mov.b64 of two words", "mov.b64 %0, {%1, %2};", u64, u32, u32)
  ASM1("mov.b64 to four parts", "{ .reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, %1; mov.b32 %0, {h3, h1}; }", u32, u64)
  ASM2("mov.b128", "{ .reg .b128 w; .reg .b64 a, b; mov.b128 w, {%1, %2}; mov.b128 {a, b}, w; sub.u64 %0, a, b; }", u64, u64, u64)
  ASM1("literals", "{ .reg .b32 t; add.s32 t, %1, -0x10; xor.b32 t, t, 0b101; mad.lo.u32 %0, t, 010, 1 << 4 | 3U; }", u32, u32)
}
