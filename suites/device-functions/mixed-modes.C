// Code that is compiled with --use_fast_math keeps it when it is linked to code that is not.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo '__device__ float rough(float x) { return sqrtf(x); }' > rough.cu
// RUN: echo '[{"directory": "%t", "file": "rough.cu", "command": "nvcc --use_fast_math -c rough.cu"}]' > compile_commands.json
// RUN: cat %s | %cling -x cuda -p . | FileCheck %s
// REQUIRES: cuda-toolkit
.link rough.cu
__device__ float rough(float);
__global__ void both(float *p) { p[0] = rough(p[0]); p[1] = sqrtf(p[1]); }
.ptx both
// CHECK-DAG: sqrt.approx.ftz.f32
// CHECK-DAG: sqrt.rn.f32
