// Where Clang's own headers choose other instructions than nvcc, we choose nvcc's.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_100 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
__global__ void swap(int *p) { p[1] = atomicCAS(p, 0, 1); }
.ptx swap
// CHECK: .entry
// CHECK-NOT: fence
// CHECK: atom.cas.b32
__global__ void ticks(clock_t *p) { *p = clock(); }
.ptx ticks
// CHECK: %clock64
__global__ void pairs(float2 *p, float *q) { p[0] = __ffma2_rd(p[1], p[2], p[3]); *q = __tanhf(*q); }
.ptx pairs
// CHECK: fma.rm.f32x2
// CHECK: tanh.approx.f32
