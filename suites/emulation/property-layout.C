// Each property is where this toolkit's cudaDeviceProp has it, and equals its attribute.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_75 -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include <cstdio>
#include <cstring>
struct { cudaDeviceProp properties; char after; } filled;
memset(&filled, 1, sizeof filled);
cudaGetDeviceProperties(&filled.properties, 0);
// All of it is written, and no more.
printf("%d %d\n", (&filled.after)[-1], filled.after);
// CHECK: {{^}}0 1{{$}}

void compare(cudaDeviceAttr attribute, size_t field, const char *name) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, 0);
  if (value == 0 || value != field) printf("%s is %zu, and its attribute %d\n", name, field, value);
}
#define COMPARE(attribute, field) compare(cudaDevAttr##attribute, filled.properties.field, #field)
void compare_all() {
  COMPARE(MaxThreadsPerBlock, maxThreadsPerBlock);
  COMPARE(MaxBlockDimX, maxThreadsDim[0]);
  COMPARE(MaxBlockDimY, maxThreadsDim[1]);
  COMPARE(MaxBlockDimZ, maxThreadsDim[2]);
  COMPARE(MaxGridDimX, maxGridSize[0]);
  COMPARE(MaxGridDimY, maxGridSize[1]);
  COMPARE(MaxGridDimZ, maxGridSize[2]);
  COMPARE(MaxSharedMemoryPerBlock, sharedMemPerBlock);
  COMPARE(TotalConstantMemory, totalConstMem);
  COMPARE(WarpSize, warpSize);
  COMPARE(MaxPitch, memPitch);
  COMPARE(MaxRegistersPerBlock, regsPerBlock);
  COMPARE(TextureAlignment, textureAlignment);
  COMPARE(MultiProcessorCount, multiProcessorCount);
  COMPARE(CanMapHostMemory, canMapHostMemory);
  COMPARE(ConcurrentKernels, concurrentKernels);
  COMPARE(GlobalMemoryBusWidth, memoryBusWidth);
  COMPARE(L2CacheSize, l2CacheSize);
  COMPARE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor);
  COMPARE(UnifiedAddressing, unifiedAddressing);
  COMPARE(ComputeCapabilityMajor, major);
  COMPARE(ComputeCapabilityMinor, minor);
  COMPARE(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor);
  COMPARE(MaxRegistersPerMultiprocessor, regsPerMultiprocessor);
  COMPARE(ManagedMemory, managedMemory);
  COMPARE(ConcurrentManagedAccess, concurrentManagedAccess);
  COMPARE(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem);
  COMPARE(CooperativeLaunch, cooperativeLaunch);
  COMPARE(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin);
  COMPARE(HostRegisterSupported, hostRegisterSupported);
  COMPARE(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor);
  COMPARE(MemoryPoolsSupported, memoryPoolsSupported);
#if CUDART_VERSION < 13000
  COMPARE(ClockRate, clockRate);
  COMPARE(MemoryClockRate, memoryClockRate);
#endif
}
compare_all();
size_t total = 0;
cudaMemGetInfo(nullptr, &total);
total == filled.properties.totalGlobalMem
// CHECK-NEXT: (bool) true{{$}}

// expected-no-diagnostics
