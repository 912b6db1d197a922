// Each of nvcc's floating-point options gives the instructions that nvcc 13.0 does.
// RUN: cat %s | %cling -x cuda | FileCheck %s --check-prefix=PLAIN
// RUN: cat %s | %cling -x cuda --ftz=true --fmad=false | FileCheck %s --check-prefix=FLUSH
// RUN: cat %s | %cling -x cuda --prec-div=false --prec-sqrt=false | FileCheck %s --check-prefix=ROUGH
// RUN: cat %s | %cling -x cuda --use_fast_math | FileCheck %s --check-prefix=FAST
// REQUIRES: cuda-toolkit
__global__ void k(volatile float *p) { p[0] = p[1] * p[2] + p[3]; p[0] = p[1] / p[2]; p[0] = sqrtf(p[1]); p[0] = expf(p[1]); }
.ptx k
// PLAIN: fma.rn.f32
// PLAIN: div.rn.f32
// PLAIN: sqrt.rn.f32
// PLAIN: fma.rm.f32
// FLUSH: mul.rn.ftz.f32
// FLUSH: add.rn.ftz.f32
// FLUSH: div.rn.ftz.f32
// FLUSH: sqrt.rn.ftz.f32
// FLUSH: fma.rm.ftz.f32
// ROUGH: fma.rn.f32
// ROUGH: div.full.f32
// ROUGH: sqrt.approx.f32
// FAST: fma.rn.ftz.f32
// FAST: div.approx.ftz.f32
// FAST: sqrt.approx.ftz.f32
// FAST-NOT: fma
// FAST: ex2.approx.ftz.f32
