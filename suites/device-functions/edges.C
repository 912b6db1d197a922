// Edge values on which Clang's headers or LLVM would differ from nvcc.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
#include <cuda_bf16.h>
__managed__ unsigned short not_a_number = 0xffc0;
__global__ void run(float zero, long huge, float wide) {
  printf("%g %g %g\n", scalblnf(zero, huge), scalbln(0.0 + zero, huge), std::scalbln(zero, huge));
  printf("%d %d\n", (short)wide, (unsigned char)wide);
  auto *sum = (__nv_bfloat16 *)&not_a_number;
  atomicAdd(sum, __float2bfloat16(1));
  printf("%d\n", __hisnan(*sum));
}
run<<<1, 1>>>(0, 1l << 40, 65536 + 7); cudaDeviceSynchronize();
// CHECK: 0 0 0
// CHECK-NEXT: 7 7
// CHECK-NEXT: 1
