// A wrong value on the device fails, and so does a buffer that its kernel never wrote.
// FOREACH: %{case} = VALUE, VARIABLE, LAUNCH
// RUN: cat %s | not %cling -x cuda -DCASE_%{case} 2>&1 | FileCheck %s --check-prefix=%{case}
// REQUIRES: cuda-runtime
#include <cuda_fp16.h>
#include <warplit/expect.h>

__device__ int table[2] = {0, 7};
__global__ void fill(__half *out) { out[threadIdx.x] = __float2half(threadIdx.x); }
void check(__half *cells) {
#if CASE_VALUE
  fill<<<1, 3>>>(cells);
  warplit::expect_close(cells, {0, 1.0005, 2.01});
  // VALUE: failing-on-device.C:[[#@LINE-1]]: error: expect_close: 1 of 3 elements differ
  // VALUE-NEXT: first: [2] is 2, not 2.01;
#elif CASE_VARIABLE
  warplit::expect_equal(table, {0, 0});
  // VARIABLE: first: [1] is 7, not 0;
#elif CASE_LAUNCH
  fill<<<1, 5000>>>(cells);
  warplit::expect_equal(cells, {0, 0});
  // LAUNCH: an earlier CUDA call failed: cudaErrorInvalid
#endif
}
__half *cells;
cudaMalloc(&cells, 6);
cudaMemset(cells, 0, 6);
check(cells);
