// Instructions that are misused, or not emulated, stop the kernel with an error that says so.
// RUN: split-file --leading-lines %s %t
// DEFINE: %{run} = not %warplit run -arch=sm_90a
// RUN: %{run} %t/refused.cu 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: %{run} %t/misused.cu -- partial 2>&1 | FileCheck %s --check-prefix=PARTIAL
// RUN: %{run} %t/misused.cu -- outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: %{run} %t/misused.cu -- row 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: %{run} %t/misused.cu -- copy 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %{run} %t/misused.cu -- arrivals 2>&1 | FileCheck %s --check-prefix=ARRIVALS
// RUN: %{run} %t/misused.cu -- unawaited 2>&1 | FileCheck %s --check-prefix=UNAWAITED
// REQUIRES: cuda-emulated

//--- refused.cu
__global__ void refused(int which, float *p) {
  unsigned r = 0;
  // REFUSED: cannot emulate the PTX instruction 'add.rs.f32'
  if (which == 0) asm volatile("add.rs.f32 %0, %0, %0;" : "+f"(*p));
  // REFUSED: cannot emulate the PTX instruction 'wgmma.fence.sync.aligned'
  if (which == 1) asm volatile("wgmma.fence.sync.aligned;");
  // REFUSED: cannot emulate the PTX instruction 'mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16'
  if (which == 2)
    asm volatile("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %0}, {%0, %0}, {%0, %0}, {%0, %0}, %0, 0;" : "+r"(r));
  // REFUSED: cannot emulate the PTX instruction 'cp.async.bulk.tensor.1d.global.shared::cta.bulk_group'
  if (which == 3) asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%1];" : : "l"(p), "r"(r));
  // REFUSED: cannot emulate the PTX instruction 'mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32'
  if (which == 4) asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0}, {%0};" : "+r"(r));
  // REFUSED: cannot emulate the PTX instruction 'bra'
  if (which == 5) asm volatile("bra nowhere;");
  // REFUSED: cannot emulate the PTX instruction 'atom.add.f32'
  if (which == 6) asm volatile("atom.add.f32 %0;" : "+r"(r));
}
int main() {
  float *p;
  cudaMalloc(&p, 4);
  cudaMemset(p, 0, 4);
  for (int which = 0; which < 7; ++which) refused<<<1, 32>>>(which, p), cudaDeviceSynchronize();
}

//--- misused.cu
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>
using namespace nvcuda::wmma;

// PARTIAL: a product on tensor cores by only part of a warp
__global__ void partial(float *p) {
  if (threadIdx.x >= 16) return;
  fragment<matrix_a, 16, 16, 16, half, row_major> a{};
  fragment<matrix_b, 16, 16, 16, half, row_major> b{};
  fragment<accumulator, 16, 16, 16, float> c{};
  mma_sync(c, a, b, c);
  *p = c.x[0];
}
// OUTSIDE: thread (28,0,0) of block (0,0,0) wrote 4 bytes
__global__ void outside(float *p) {
  fragment<accumulator, 16, 16, 16, float> c{};
  store_matrix_sync(p + 16, c, 16, mem_row_major);
}
// ROW: misaligned address {{.*}} thread (0,0,0) of block (0,0,0) read 16 bytes
__global__ void row(float *p) {
  __shared__ uint4 tile[9];
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=f"(p[threadIdx.x]) : "l"((char *)(tile + threadIdx.x % 8) + 8));
}
// COPY: misaligned address {{.*}} thread (0,0,0) of block (0,0,0) read 16 bytes
__global__ void copy(float *p) {
  __shared__ uint4 tile[32];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(unsigned(__cvta_generic_to_shared(tile + threadIdx.x))), "l"(p + 1));
}
// ARRIVALS: executed a trap
__global__ void arrivals(float *) {
  __shared__ __mbarrier_t gate;
  if (threadIdx.x) return;
  __mbarrier_init(&gate, 1);
  asm volatile("mbarrier.arrive.b64 _, [%0], 2;" : : "l"(&gate));
}
// An arrival alone orders nothing for the thread that makes it.
// UNAWAITED: race
__global__ void unawaited(float *p) {
  __shared__ __mbarrier_t gate;
  __shared__ float tile[32];
  if (threadIdx.x == 0) __mbarrier_init(&gate, 32);
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = 1 + threadIdx.x;
  __mbarrier_arrive(&gate);
  p[threadIdx.x] = tile[31 - threadIdx.x];
}
int main(int, char **argv) {
  float *p;
  cudaMalloc(&p, 1024);
  cudaMemset(p, 0, 1024);
#define TRY(kernel) if (!strcmp(argv[1], #kernel)) kernel<<<1, 32>>>(p);
  TRY(partial) TRY(outside) TRY(row) TRY(copy) TRY(arrivals) TRY(unawaited)
  cudaDeviceSynchronize();
}
