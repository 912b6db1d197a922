// PTX's `cvt`, between all its types.
#include "Inputs/sweep.cuh"

#define CVT(modifiers, D, A) PTX1("cvt" modifiers "." #D "." #A, D, A)
#define TO_INTEGERS(mode, A) CVT(mode, s32, A) CVT(mode, u32, A) CVT(mode, s64, A) CVT(mode, u64, A)
#define TO_SHORTS(mode, A) CVT(mode, s16, A) CVT(mode, u16, A)
#define TO_BYTES(mode, A) PTX1("cvt" mode ".s8." #A, u32, A) PTX1("cvt" mode ".u8." #A, u32, A)
#define WHOLE(mode)                                                                                \
  TO_INTEGERS(mode, f32) TO_INTEGERS(mode, f64) TO_INTEGERS(mode, f16) TO_INTEGERS(mode, bf16)     \
  CVT(mode ".ftz", s32, f32) CVT(mode ".ftz", u64, f32) CVT(mode, f32, f32) CVT(mode ".ftz", f32, f32) \
  CVT(mode, f64, f64) CVT(mode, f16, f16) CVT(mode, bf16, bf16)
#define FROM_INTEGERS(mode, D) CVT(mode, D, s32) CVT(mode, D, u32) CVT(mode, D, s64) CVT(mode, D, u64)
#define ROUNDED(mode)                                                                              \
  FROM_INTEGERS(mode, f32) FROM_INTEGERS(mode, f64) FROM_INTEGERS(mode, f16) FROM_INTEGERS(mode, bf16) \
  CVT(mode, f32, f64) CVT(mode ".ftz", f32, f64) CVT(mode, f16, f64) CVT(mode, bf16, f64)          \
  CVT(mode, f16, f32) CVT(mode ".ftz", f16, f32) CVT(mode, bf16, f32) CVT(mode, f16, s16) CVT(mode, bf16, u16) \
  CVT(mode, f16, bf16) CVT(mode, bf16, f16)
#define NARROW(modifiers)                                                                          \
  CVT(modifiers, f16, f32) CVT(modifiers, bf16, f32) PTX2("cvt" modifiers ".f16x2.f32", u32, f32, f32) \
  PTX2("cvt" modifiers ".bf16x2.f32", u32, f32, f32)
#define EIGHT(relu, format)                                                                        \
  PTX2("cvt.rn.satfinite" relu "." format ".f32", u16, f32, f32)                                   \
  PTX1("cvt.rn.satfinite" relu "." format ".f16x2", u16, f16x2) PTX1("cvt.rn" relu ".f16x2." format, u32, u16)
#define TENSOR(modifiers) PTX1("cvt" modifiers ".tf32.f32", u32, f32)
#define INTEGERS(modifiers) CVT(modifiers, s16, s32) CVT(modifiers, u16, s64) CVT(modifiers, s32, u32) \
  CVT(modifiers, u32, s16) CVT(modifiers, s32, u64) CVT(modifiers, u64, s32) CVT(modifiers, s64, u64) TO_BYTES(modifiers, s32)
#define PACK(type) PTX3("cvt.pack.sat." type ".s32.b32", u32, s32, s32, u32)

SWEEP {
  WHOLE(".rni") WHOLE(".rzi") WHOLE(".rmi") WHOLE(".rpi")
  TO_SHORTS(".rzi", f32) TO_SHORTS(".rni", f64) TO_SHORTS(".rmi", f16) TO_SHORTS(".rpi", bf16)
  TO_BYTES(".rni", f32) TO_BYTES(".rzi", f64) TO_BYTES(".rzi", f16) CVT(".rni.sat", s32, f32)
  ROUNDED(".rn") ROUNDED(".rz") ROUNDED(".rm") ROUNDED(".rp")
  CVT("", f64, f32) CVT(".ftz", f64, f32) CVT("", f32, f16) CVT("", f64, f16) CVT("", f32, bf16)
  CVT(".ftz", f32, bf16) CVT("", f64, bf16) CVT("", f32, f32) CVT(".ftz", f32, f32) CVT("", f64, f64)
  CVT(".sat", f32, f32) CVT(".ftz.sat", f32, f32) CVT(".sat", f64, f64) CVT(".rn.sat", f16, f32)
  CVT(".rn.sat", f32, f64) CVT(".rn.sat", f32, s32) CVT(".sat", f32, f16)
  PTX1("cvt.rn.f32.s8", f32, u32) PTX1("cvt.rn.f16.u8", f16, u16)
  NARROW(".rn.relu") NARROW(".rz.relu") NARROW(".rn.satfinite") NARROW(".rz.relu.satfinite")
  PTX2("cvt.rn.f16x2.f32", u32, f32, f32) PTX2("cvt.rn.bf16x2.f32", u32, f32, f32)
  EIGHT("", "e4m3x2") EIGHT(".relu", "e4m3x2") EIGHT("", "e5m2x2") EIGHT(".relu", "e5m2x2")
  TENSOR(".rna") TENSOR(".rna.satfinite") TENSOR(".rn") TENSOR(".rz") TENSOR(".rn.relu")
  INTEGERS("") INTEGERS(".sat") CVT("", s64, s16) CVT("", u64, u32) PTX1("cvt.s32.s8", u32, u32)
  PTX2("cvt.pack.sat.u16.s32", u32, s32, s32) PTX2("cvt.pack.sat.s16.s32", u32, s32, s32)
  PACK("u8") PACK("s8") PACK("u4") PACK("s4") PACK("u2") PACK("s2")
}
