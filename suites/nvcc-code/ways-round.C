// An error for code that nvcc may accept says how to get round it.
// RUN: not %warplit run -x cu -fsyntax-only %s 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
int onHost();
__host__ __device__ int onBoth() { return onHost(); }
// CHECK-DAG: {{^}}note: nvcc may only warn of this; guard the call with __CUDA_ARCH__
const char op[] = "add";
__global__ void run(int n) { asm("%1.s32 %0, %0, 2;" : "+r"(n) : "C"(op)); }
// CHECK-DAG: {{^}}note: make the text of a "C" operand constexpr
#define SAME(text) text
SAME(
#pragma pack(1)
)
// CHECK-DAG: {{^}}note: nvcc allows this; write the pragma as _Pragma
