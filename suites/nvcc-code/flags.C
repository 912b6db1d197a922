// nvcc's flags take effect, are harmless, or are refused by name. The PTX is as nvcc 13.0 has it.
// DEFINE: %{ptx} = cat %s | %cling -x cu -ptx
// RUN: %{ptx} -gencode arch=compute_80,code=sm_80 -maxrregcount 40 --fmad=false -lineinfo -t0 \
// RUN:   -Xptxas -v,-O2 -Xcompiler -Wall,-fPIC,-DHOST_FLAG --Werror all-warnings --std c++17 \
// RUN:   --default-stream per-thread --extended-lambda -G | FileCheck %s
// CHECK: .target sm_80{{$}}
// CHECK-LABEL: .entry plain(
// CHECK: .maxnreg 40{{$}}
// CHECK: mul.rn.f32
// CHECK-LABEL: .entry bounded(
// CHECK-NOT: .maxnreg
// CHECK-LABEL: .entry macros(
// RUN: %{ptx} --prec-div=true -use_fast_math -arch=compute_90a | FileCheck %s --check-prefix=FAST
// FAST: .target sm_90a
// FAST: fma.rn.ftz.f32
// FAST: div.rn.ftz.f32
// RUN: not %cling -x cuda -cubin 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: -cubin is not supported
// RUN: not %cling -x cuda --ftz=maybe 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: error: --ftz: 'maybe' is not one of its values
// RUN: not %cling -x cuda --use_slow_math < %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}'--use_slow_math'
// REQUIRES: cuda-toolkit
extern "C" __global__ void plain(float *p) { p[0] = (p[1] * p[2] + p[3]) / p[4]; }
extern "C" __global__ void __launch_bounds__(64) bounded() {}
#if HOST_FLAG && CUDA_API_PER_THREAD_DEFAULT_STREAM && __CUDACC_EXTENDED_LAMBDA__ && __CUDACC_DEBUG__
extern "C" __global__ void macros() {}
#endif
