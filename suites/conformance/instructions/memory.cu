// Loads, stores and atomic operations, each on a cell of the thread's own.
#include "Inputs/sweep.cuh"

#define ADDRESS_global "l"(__cvta_generic_to_global(sweep.global))
#define ADDRESS_shared "r"(u32(__cvta_generic_to_shared(sweep.shared)))
#define CELL(space, T) *(volatile BITS(T) *)sweep.space

// The result is the cell's new value, inverted if the instruction did not give back the old one.
#define UPDATE(name, text, space, T)                                                               \
  ROW3(name, T, T, T, T, CELL(space, T) = d = OPERAND(T, 0);                                       \
       asm volatile(text : "+" CONSTRAINT(T)(d) : ADDRESS_##space, INPUT(T, 1), INPUT(T, 2) : "memory"); \
       d = d == OPERAND(T, 0) ? CELL(space, T) : ~CELL(space, T))
#define ATOM_IN(space, operation, T)                                                               \
  UPDATE("atom." #space "." operation, "atom." #space "." operation " %0, [%1], %2;", space, T)
#define ATOM(operation, T) ATOM_IN(global, operation, T) ATOM_IN(shared, operation, T)
#define RED(operation, T) UPDATE("red.global." operation, "red.global." operation " [%1], %2;", global, T)
#define BITWISE(bits)                                                                              \
  ATOM("and.b" #bits, u##bits) ATOM("or.b" #bits, u##bits) ATOM("xor.b" #bits, u##bits)            \
  ATOM("exch.b" #bits, u##bits) ATOM("add.u" #bits, u##bits) ATOM("min.u" #bits, u##bits)          \
  ATOM("max.u" #bits, u##bits) ATOM("min.s" #bits, u##bits) ATOM("max.s" #bits, u##bits) SWAP(bits)
#define SWAP(bits) UPDATE("atom.cas.b" #bits, "atom.acq_rel.gpu.global.cas.b" #bits " %0, [%1], %2, %3;", global, u##bits)
// Of a vector of two, which is given and taken as one register.
#define VECTOR(operation, part, T)                                                                 \
  UPDATE("atom.global.v2." operation,                                                              \
         "{ .reg ." part " a, b, c, d; mov.b32 {a, b}, %2; atom.global.v2." operation " {c, d}, [%1], {a, b}; mov.b32 %0, {c, d}; }", \
         global, T)

// The cell starts as two operands.
#define ACCESS(text, space, D)                                                                     \
  ROW3(text, D, u64, u64, u32, ((volatile u64 *)sweep.space)[0] = OPERAND(u64, 0);                 \
       ((volatile u64 *)sweep.space)[1] = OPERAND(u64, 1);                                         \
       asm volatile("{ .reg .b32 a, b, c, d; .reg .b64 x, y; .reg .b128 v, w; " text "; }"         \
                    : "=" CONSTRAINT(D)(d) : ADDRESS_##space, INPUT(u32, 2) : "memory"))
#define CALL(space, T, name)                                                                       \
  ROW2(#name " of " #space " " #T, T, T, T, CELL(space, T) = OPERAND(T, 0); NAMED(T, b, 1);        \
       name((T *)sweep.space, b); d = CELL(space, T))

SWEEP {
  BITWISE(32) BITWISE(64) SWAP(16) ATOM("inc.u32", count) ATOM("dec.u32", count)
  ATOM("add.f32", f32) ATOM_IN(global, "add.f64", f64) ANY_NAN(f64) ATOM_IN(shared, "add.f64", f64) ANY_NAN(f64)
  ATOM("add.noftz.f16", f16) ATOM("add.noftz.f16x2", f16x2)
  ATOM("add.noftz.bf16", bf16) ATOM("add.noftz.bf16x2", bf16x2)
  RED("add.u32", u32) RED("max.s64", u64) RED("add.f32", f32) RED("add.noftz.f16x2", f16x2)
  VECTOR("f16.add.noftz", "b16", f16x2) VECTOR("f16.max.noftz", "b16", f16x2) VECTOR("bf16.min.noftz", "b16", bf16x2)
  CALL(global, f32, atomicAdd) CALL(shared, f32, atomicAdd) CALL(global, f64, atomicAdd) ANY_NAN(f64)
  CALL(global, count, atomicInc) CALL(shared, count, atomicDec) CALL(global, s32, atomicSub)
  CALL(global, s32, atomicMin_block) CALL(global, u32, atomicMax_system) CALL(global, f32, atomicAdd_system)

  ACCESS("ld.global.s8 %0, [%1+3]", global, u32) ACCESS("ld.global.ca.u8 %0, [%1+9]", global, u64)
  ACCESS("ld.shared.s16 %0, [%1+6]", shared, u64) ACCESS("ld.volatile.shared::cta.u32 %0, [%1+12]", shared, u32)
  ACCESS("add.u64 x, %1, 16; ld.relaxed.gpu.global.s32 %0, [x+-4]", global, u64)
  ACCESS("ld.global.L1::evict_last.L2::128B.v4.u32 {a, b, c, d}, [%1]; mov.b64 %0, {d, b}", global, u64)
  ACCESS("ld.shared.v4.s8 {a, b, c, d}, [%1+4]; mov.b64 %0, {c, a}", shared, u64)
  ACCESS("createpolicy.fractional.L2::evict_first.b64 x, 1.0; ld.global.L2::cache_hint.u64 %0, [%1+8], x", global, u64)
  ACCESS("st.global.wt.u8 [%1+1], %2; ld.global.cv.u64 %0, [%1]", global, u64)
  ACCESS("st.shared.v2.u16 [%1+4], {%2, %2}; ld.acquire.cta.shared.u64 %0, [%1]", shared, u64)
  ACCESS("prefetch.global.L2 [%1]; st.release.sys.global.u32 [%1], %2; fence.sc.gpu; ld.global.u64 %0, [%1]", global, u64)
  ACCESS("ld.relaxed.gpu.global.b128 v, [%1]; mov.b128 {x, y}, v; sub.u64 %0, x, y", global, u64)
  ACCESS("ld.global.b128 v, [%1]; mov.b64 x, {%2, 7}; mov.b128 w, {x, x}; atom.global.cas.b128 v, [%1], v, w; ld.global.u64 %0, [%1+8]", global, u64)
  ACCESS("cvt.u64.u32 x, %1; cvta.shared.u64 x, x; ld.u64 %0, [x+8]", shared, u64)
  CPP1(u32, u32, __isGlobal(sweep.global) + 2 * __isShared(sweep.global) + 4 * __isGlobal(sweep.shared) + 8 * __isShared(sweep.shared) + 16 * __isLocal(sweep.shared))
}
