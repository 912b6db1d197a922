// The instructions in which a warp or a block takes part, and the registers that place a thread.
#include "Inputs/sweep.cuh"

#define SHUFFLE(mode)                                                                              \
  ASM3("shfl.sync." mode, "{ .reg .pred p; .reg .b32 t; shfl.sync." mode ".b32 t|p, %1, %2, %3, -1; @p not.b32 t, t; mov.b32 %0, t; }", \
       u32, u32, count, u32)
#define NEGATIVE(text) ASM1(text, WITH_PREDICATES("setp.lt.s32 q, %1, -100; " text), u32, s32)
#define COUNTED(text) ASM1(text, "{ .reg .pred q; setp.lt.s32 q, %1, 0; " text "; }", u32, s32)
#define WHOLE_WARP(opcode, T) ASM1(opcode, opcode " %0, %1, -1;", u32, T)
#define REGISTER(name) ASM1(name, "mov.u32 %0, %%" name ";", u32, u32)
#define WIDTHS(name) CPP2(u32, u32, count, name(~0u, a, b % 32)) CPP2(f64, f64, count, name(~0u, a, b % 8, 8))
// Each half of the warp by itself.
#define OWN_HALF (0xffffu << (threadIdx.x & 16))

SWEEP {
  SHUFFLE("up") SHUFFLE("down") SHUFFLE("bfly") SHUFFLE("idx")
  NEGATIVE("vote.sync.all.pred p, !q, -1") NEGATIVE("vote.sync.any.pred p, q, -1")
  NEGATIVE("vote.sync.uni.pred p, q, -1") COUNTED("vote.sync.ballot.b32 %0, q, -1")
  WHOLE_WARP("match.any.sync.b32", count) WHOLE_WARP("match.any.sync.b64", u64)
  ASM2("match.all.sync.b32", "{ .reg .pred p; .reg .b32 t; match.all.sync.b32 t|p, %2, -1; @p add.u32 t, t, 5; mov.b32 %0, t; }", u32, u32, u32)
  WHOLE_WARP("redux.sync.add.s32", u32) WHOLE_WARP("redux.sync.min.s32", u32) WHOLE_WARP("redux.sync.max.s32", u32)
  WHOLE_WARP("redux.sync.min.u32", u32) WHOLE_WARP("redux.sync.max.u32", u32) WHOLE_WARP("redux.sync.and.b32", u32)
  WHOLE_WARP("redux.sync.or.b32", count) WHOLE_WARP("redux.sync.xor.b32", u32)
  ASM1("elect.sync", "{ .reg .pred p; .reg .b32 t; elect.sync t|p, -1; @p add.u32 t, t, 64; mov.b32 %0, t; }", u32, u32)
  COUNTED("bar.red.popc.u32 %0, 0, q") NEGATIVE("bar.red.and.pred p, 1, !q")
  NEGATIVE("barrier.red.or.aligned.pred p, 2, 128, q")
  REGISTER("laneid") REGISTER("lanemask_eq") REGISTER("lanemask_lt") REGISTER("lanemask_le")
  REGISTER("lanemask_gt") REGISTER("lanemask_ge") REGISTER("tid.x") REGISTER("ntid.x") REGISTER("ctaid.x")
  REGISTER("nctaid.x") REGISTER("tid.z") REGISTER("nctaid.y") REGISTER("dynamic_smem_size")

  WIDTHS(__shfl_sync) WIDTHS(__shfl_up_sync) WIDTHS(__shfl_down_sync) WIDTHS(__shfl_xor_sync)
  CPP1(u32, s32, __ballot_sync(OWN_HALF, a < 0)) CPP1(u32, s32, __all_sync(OWN_HALF, a > -100))
  CPP1(u32, s32, __any_sync(OWN_HALF, a == 7)) CPP1(u32, s32, __uni_sync(OWN_HALF, a < -100))
  CPP1(u32, count, __match_any_sync(OWN_HALF, a)) CPP1(u32, u32, __reduce_add_sync(OWN_HALF, a))
  CPP1(s32, s32, __reduce_min_sync(OWN_HALF, a)) CPP1(u32, u32, __reduce_max_sync(OWN_HALF, a))
  CPP1(u32, s32, __syncthreads_count(a < 0)) CPP1(u32, s32, __syncthreads_and(a != 7))
  CPP1(u32, s32, __syncthreads_or(a == 7))
}
