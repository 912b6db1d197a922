// Clang's own built-in functions, which nvcc lacks, do what the PTX that they stand for does.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
// UNSUPPORTED: compiler-nvcc
#include <cstdio>
#define SAME(builtin, text)                                                                        \
  {                                                                                                \
    auto got = builtin;                                                                            \
    unsigned wanted, bits = 0;                                                                     \
    asm("{ .reg .b16 h; " text "; }" : "=r"(wanted) : "r"(a), "r"(b));                             \
    memcpy(&bits, &got, sizeof got);                                                               \
    if (bits != wanted) printf("%s of %x and %x: %x, not %x\n", #builtin, a, b, bits, wanted);     \
  }
#define SHORT(text) text "; cvt.u32.u16 %0, h"
__global__ void values() {
  unsigned a = 0x9e3779b9u * (threadIdx.x + 1), b = a * 0x85ebca6bu >> threadIdx.x % 32;
  float x = __uint_as_float(a), y = __uint_as_float(b);
  SAME(__nvvm_ff2bf16x2_rz_relu(x, y), "cvt.rz.relu.bf16x2.f32 %0, %1, %2")
  SAME(__nvvm_f2tf32_rna(x), "cvt.rna.tf32.f32 %0, %1")
  SAME(__nvvm_ff_to_e4m3x2_rn(x, y), SHORT("cvt.rn.satfinite.e4m3x2.f32 h, %1, %2"))
  SAME(__nvvm_e5m2x2_to_f16x2_rn_relu(a), "cvt.u16.u32 h, %1; cvt.rn.relu.f16x2.e5m2x2 %0, h")
  SAME(__nvvm_fmax_ftz_nan_xorsign_abs_f(x, y), "max.ftz.NaN.xorsign.abs.f32 %0, %1, %2")
  SAME(__nvvm_add_rm_ftz_sat_f(x, y), "add.rm.ftz.sat.f32 %0, %1, %2")
  SAME(__nvvm_mul24_i(a, b), "mul24.lo.s32 %0, %1, %2")
}
values<<<1, 256>>>(); cudaDeviceSynchronize();
__global__ void arrive() {
  __shared__ long gate;
  __nvvm_mbarrier_init(&gate, 3);
  long token = __nvvm_mbarrier_arrive_drop_noComplete(&gate, 2);
  printf("%d %d ", __nvvm_mbarrier_pending_count(token), __nvvm_mbarrier_test_wait(&gate, token));
  __nvvm_cp_async_mbarrier_arrive_noinc(&gate);
  __nvvm_cp_async_wait_all();
  while (!__nvvm_mbarrier_test_wait(&gate, token)) {}
  printf("%d\n", __nvvm_mbarrier_test_wait(&gate, __nvvm_mbarrier_arrive(&gate)));
}
arrive<<<1, 1>>>(); cudaDeviceSynchronize();
// CHECK-NOT: {{.}}
// CHECK: {{^}}3 0 1{{$}}
