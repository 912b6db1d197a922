// Every thread's atomicAdd of a float2 and a float4 reaches memory.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
__global__ void run(float2 *two, float4 *four) { atomicAdd(two, make_float2(1, 2)); atomicAdd(four, make_float4(1, 2, 3, 4)); }
float4 *cells, got[2];
cudaMalloc(&cells, sizeof got); cudaMemset(cells, 0, sizeof got);
run<<<1, 8>>>((float2 *)cells, cells + 1);
cudaMemcpy(got, cells, sizeof got, cudaMemcpyDeviceToHost);
printf("%g %g\n", got[0].y, got[1].w);
// CHECK: 16 32{{$}}
