// Launches that cannot be made, and the limits of those that can.
#include "Inputs/show.cuh"
#include <cooperative_groups.h>

__global__ void plain(int *) {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void tiled(int *out) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (out) *out = tile[(threadIdx.x + 1) % blockDim.x];
}
__global__ void together(int *sums) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  if (grid.thread_rank() == 0) sums[2] = grid.is_valid();
  if (!grid.is_valid()) return;
  atomicAdd(&sums[0], 1);
  grid.sync();
  if (grid.thread_rank() == grid.size() - 1) sums[1] = sums[0];
}
void ordinary() {}

cudaError_t cooperatively(unsigned blocks, int *sums, int flag) {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
  attribute.val.cooperative = flag;
  cudaLaunchConfig_t config = {dim3(blocks), dim3(64), 0, 0, &attribute, 1};
  return cudaLaunchKernelEx(&config, together, sums);
}

cudaError_t with_attribute(int id, int value) {
  cudaLaunchAttribute attribute = {(cudaLaunchAttributeID)id};
  attribute.val.priority = value;
  cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, 0, &attribute, 1};
  return cudaLaunchKernelEx(&config, plain, nullptr);
}

void sizes() {
  plain<<<0, 1>>>(0), launched("no blocks");
  plain<<<1, 0>>>(0), launched("no threads");
  plain<<<1, 1025>>>(0), launched("1025 threads");
  plain<<<1, dim3(1, 1024)>>>(0), launched("1024 rows");
  plain<<<1, dim3(1, 1, 64)>>>(0), launched("64 planes");
  plain<<<1, dim3(1, 1, 65)>>>(0), launched("65 planes");
  plain<<<1, dim3(33, 32)>>>(0), launched("33 by 32");
  plain<<<dim3(1, 65536), 1>>>(0), launched("grid of 65536 rows");
  plain<<<dim3(1, 1, 65536), 1>>>(0), launched("grid of 65536 planes");
  plain<<<1u << 31, 1>>>(0), launched("grid of 2^31");
  bounded<<<1, 128>>>(), launched("at its bound");
  bounded<<<1, 129>>>(), launched("past its bound");
  plain<<<1, 1, 48 << 10>>>(0), launched("48 KiB");
  plain<<<1, 1, (48 << 10) + 1>>>(0), launched("over 48 KiB");
  tiled<<<1, 1, 44 << 10>>>(0), launched("44 KiB and a tile");
  tiled<<<1, 1, (44 << 10) + 1>>>(0), launched("over 44 KiB and a tile");
}

void calls() {
  int *none = nullptr;
  void *arguments[] = {&none};
  show("by address", cudaLaunchKernel((void *)plain, 1, 1, arguments, 0, 0));
  show("null kernel", cudaLaunchKernel((void *)0, 1, 1, arguments, 0, 0));
  show("host function", cudaLaunchKernel((void *)ordinary, 1, 1, arguments, 0, 0));
  show("null kernel, no blocks", cudaLaunchKernel((void *)0, 0, 1, arguments, 0, 0));
  show("no arguments", cudaLaunchKernel((void *)plain, 1, 1, nullptr, 0, 0));
  show("none needed", cudaLaunchKernel((void *)bounded, 1, 1, nullptr, 0, 0));
  cudaLaunchConfig_t config = {dim3(1), dim3(1)};
  show("configured", cudaLaunchKernelExC(&config, (void *)plain, arguments));
  show("ignored attribute", with_attribute(cudaLaunchAttributeIgnore, 0));
  show("priority", with_attribute(cudaLaunchAttributePriority, -100));
  show("serialisation", with_attribute(cudaLaunchAttributeProgrammaticStreamSerialization, 1));
  show("unknown attribute", with_attribute(99, 0));
  show("afterwards", cudaDeviceSynchronize());
}

void cooperation() {
  int *sums, each, processors;
  cudaMallocManaged(&sums, 3 * sizeof *sums);
  for (int flag : {0, 1}) {
    cudaMemset(sums, 0, 3 * sizeof *sums);
    show("cooperative attribute", cooperatively(6, sums, flag));
    cudaDeviceSynchronize();
    printf("valid %d, counted %d\n", sums[2], sums[1]);
  }
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, together, 64, 0);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  show("one block too many", cooperatively(each * processors + 1, sums, 1));
  void *arguments[] = {&sums};
  show("no blocks together", cudaLaunchCooperativeKernel((void *)together, 0, 64, arguments));
  show("too wide together", cudaLaunchCooperativeKernel((void *)together, 1, 2048, arguments));
  show("too much shared together",
       cudaLaunchCooperativeKernel((void *)together, 1, 64, arguments, 1 << 16));
}

int main() {
  sizes();
  calls();
  cooperation();
}

// CHECK: no blocks: 1
// CHECK-NEXT: no threads: 1
// CHECK-NEXT: 1025 threads: 1
// CHECK-NEXT: 1024 rows: 0
// CHECK-NEXT: 64 planes: 0
// CHECK-NEXT: 65 planes: 1
// CHECK-NEXT: 33 by 32: 1
// CHECK-NEXT: grid of 65536 rows: 1
// CHECK-NEXT: grid of 65536 planes: 1
// CHECK-NEXT: grid of 2^31: 1
// CHECK-NEXT: at its bound: 0
// CHECK-NEXT: past its bound: 1
// CHECK-NEXT: 48 KiB: 0
// CHECK-NEXT: over 48 KiB: 1
// CHECK-NEXT: 44 KiB and a tile: 0
// CHECK-NEXT: over 44 KiB and a tile: 1
// CHECK-NEXT: by address: 0
// CHECK-NEXT: null kernel: 98
// CHECK-NEXT: host function: 400
// CHECK-NEXT: null kernel, no blocks: 98
// CHECK-NEXT: no arguments: 1
// CHECK-NEXT: none needed: 0
// CHECK-NEXT: configured: 0
// CHECK-NEXT: ignored attribute: 0
// CHECK-NEXT: priority: 0
// CHECK-NEXT: serialisation: 0
// CHECK-NEXT: unknown attribute: 1
// CHECK-NEXT: afterwards: 0
// CHECK-NEXT: cooperative attribute: 0
// CHECK-NEXT: valid 0, counted 0
// CHECK-NEXT: cooperative attribute: 0
// CHECK-NEXT: valid 1, counted 384
// CHECK-NEXT: one block too many: 720
// CHECK-NEXT: no blocks together: 1
// CHECK-NEXT: too wide together: 1
// CHECK-NEXT: too much shared together: 720
