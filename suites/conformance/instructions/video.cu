// PTX's video instructions: on packed bytes and halves, and on one part of a word.
#include "Inputs/sweep.cuh"

#define WORDS(opcode) PTX3(opcode, u32, u32, u32, u32)
#define PACKED(name)                                                                               \
  WORDS(name ".u32.u32.u32") WORDS(name ".s32.s32.s32") WORDS(name ".u32.u32.u32.sat")             \
  WORDS(name ".s32.s32.s32.sat") WORDS(name ".u32.s32.u32.sat") WORDS(name ".s32.u32.s32.add")
#define COMPARED(name)                                                                             \
  WORDS(name ".u32.u32.lt") WORDS(name ".s32.s32.le") WORDS(name ".s32.u32.gt")                    \
  WORDS(name ".u32.s32.ge") WORDS(name ".u32.u32.eq.add") WORDS(name ".s32.s32.ne")
#define FAMILY(n)                                                                                  \
  PACKED("vadd" n) PACKED("vsub" n) PACKED("vavrg" n) PACKED("vabsdiff" n) PACKED("vmin" n)        \
  PACKED("vmax" n) COMPARED("vset" n)
#define TWO(text) ASM2(text, text ";", u32, u32, u32)
#define THREE(text) ASM3(text, text ";", u32, u32, u32, u32)
#define SCALAR(name)                                                                               \
  TWO(name ".u32.u32.u32 %0, %1, %2") TWO(name ".s32.s32.s32.sat %0, %1, %2")                      \
  TWO(name ".u32.s32.u32.sat %0, %1.b2, %2.h1") THREE(name ".s32.s32.s32.add %0, %1.h0, %2.b3, %3") \
  THREE(name ".u32.u32.u32.add %0, %1, %2, %3") THREE(name ".s32.s32.s32.min %0, %1.h1, %2.h0, %3") \
  THREE(name ".u32.u32.u32 %0.b1, %1.b0, %2.b1, %3")
#define SHIFT(text) ASM3(text, text ";", u32, u32, count, u32)

SWEEP {
  FAMILY("2") FAMILY("4")
  THREE("vadd4.u32.u32.u32 %0.b20, %1.b0527, %2.b3316, %3")
  THREE("vmin4.s32.s32.s32.add %0.b31, %1.b7654, %2.b0123, %3")
  THREE("vsub2.s32.s32.s32.sat %0.h1, %1.h03, %2.h21, %3")
  SCALAR("vadd") SCALAR("vsub") SCALAR("vabsdiff") SCALAR("vmin") SCALAR("vmax")
  TWO("vset.s32.u32.lt %0, %1, %2") THREE("vset.u32.u32.ge.add %0, %1.b1, %2.b2, %3")
  SHIFT("vshl.u32.u32.u32.clamp.add %0, %1, %2, %3") SHIFT("vshr.u32.u32.u32.clamp.add %0, %1, %2, %3")
  SHIFT("vshl.u32.u32.u32.wrap.add %0, %1.b1, %2, %3") SHIFT("vshr.s32.s32.u32.wrap.add %0, %1, %2.b0, %3")
}
