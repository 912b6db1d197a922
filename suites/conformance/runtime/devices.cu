// Choosing a device, and its properties, flags, limits and errors.
#include "Inputs/sweep.cuh"

#include <cassert>
#include <cuda_profiler_api.h>
#include <thread>

__global__ void use_heap() {
  void *volatile memory = malloc(8);
  free(memory);
}
__global__ void print() { printf(" printed\n"); }
__global__ void fail() { assert(threadIdx.x > 0); }
__device__ int variable = 7;

SWEEP(choice) {
  int count = 0, value = -5;
  CALL(cudaGetDeviceCount(&count));
  SHOW(count > 0);
  CALL(cudaGetDeviceCount(nullptr));
  CALL(cudaGetDevice(&value));
  SHOW(value);
  CALL(cudaGetDevice(nullptr));
  for (int device : {-1, 0, count}) {
    CALL(cudaSetDevice(device));
    CALL(cudaInitDevice(device, 0, 0));
  }
  CALL(cudaInitDevice(0, 0, 2));
  CALL(cudaInitDevice(0, 0x100, 1));
  CALL(cudaInitDevice(0, 0x100, 0));
  cudaDeviceProp wanted = {};
  CALL(cudaChooseDevice(&value, &wanted));
  SHOW(value);
  CALL(cudaChooseDevice(nullptr, &wanted));
  CALL(cudaChooseDevice(&value, nullptr));
  int list[] = {0, count};
  CALL(cudaSetValidDevices(list, 1));
  CALL(cudaSetValidDevices(list, 2));
  CALL(cudaSetValidDevices(list + 1, 1));
  CALL(cudaSetValidDevices(list, -1));
  CALL(cudaSetValidDevices(nullptr, 1));
  CALL(cudaSetValidDevices(nullptr, 0));
  CALL(cudaRuntimeGetVersion(&value));
  SHOW(value == CUDART_VERSION);
  CALL(cudaRuntimeGetVersion(nullptr));
  CALL(cudaDriverGetVersion(&value));
  SHOW(value >= 13000);
  CALL(cudaDriverGetVersion(nullptr));
  char bus[32];
  CALL(cudaDeviceGetPCIBusId(bus, 32, 0));
  SHOW(strlen(bus));
  CALL(cudaDeviceGetByPCIBusId(&value, bus));
  SHOW(value);
  CALL(cudaDeviceGetByPCIBusId(nullptr, bus));
  CALL(cudaDeviceGetByPCIBusId(&value, "0fff:ee:1f.0"));
  CALL(cudaDeviceGetByPCIBusId(&value, "nonsense"));
  CALL(cudaDeviceGetByPCIBusId(&value, nullptr));
  CALL(cudaDeviceGetPCIBusId(bus, 32, count));
  CALL(cudaDeviceGetPCIBusId(nullptr, 32, 0));
  CALL(cudaDeviceGetPCIBusId(bus, 0, 0));
  CALL(cudaDeviceGetPCIBusId(bus, 5, 0));
  SHOW(strlen(bus));
}

SWEEP(peers) {
  int count, value = -5;
  cudaGetDeviceCount(&count);
  CALL(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(value);
  CALL(cudaDeviceCanAccessPeer(nullptr, 0, 0));
  for (int peer : {-1, 0, count}) {
    CALL(cudaDeviceCanAccessPeer(&value, peer, 0));
    CALL(cudaDeviceEnablePeerAccess(peer, 0));
    CALL(cudaDeviceEnablePeerAccess(peer, 1));
    CALL(cudaDeviceDisablePeerAccess(peer));
    CALL(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, peer));
  }
  CALL(cudaDeviceGetP2PAttribute(nullptr, cudaDevP2PAttrAccessSupported, 0, 0));
}

// Those that an architecture decides, and not a board or a system.
SWEEP(attributes) {
  int value;
  for (int attribute :
       {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 14, 15, 18,  19,  20,  21,  22,  23, 24,
        25, 26, 27, 28, 29, 30, 31, 35, 39, 41, 42, 43, 45, 46, 47,  48,  49,  51,  52,  53, 54,
        55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69,  70,  71,  72,  73,  74, 75,
        76, 77, 78, 79, 80, 81, 82, 83, 89, 90, 91, 95, 97, 99, 106, 109, 111, 115, 120, 126}) {
    cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0);
    SHOW(value);
  }
  for (int attribute : {0, -1, 1000})
    CALL(cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0));
  CALL(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  CALL(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1));
  cudaDeviceProp all;
  CALL(cudaGetDeviceProperties(&all, 0));
  CALL(cudaGetDeviceProperties(nullptr, 0));
  CALL(cudaGetDeviceProperties(&all, -1));
  cudaGetDeviceProperties(&all, 0);
  show_digest("limits of textures", &all.maxTexture1D,
              (char *)(all.maxSurfaceCubemapLayered + 2) - (char *)&all.maxTexture1D);
  SHOW(all.texturePitchAlignment);
  SHOW(all.surfaceAlignment);
  SHOW(all.sharedMemPerMultiprocessor);
  SHOW(all.reservedSharedMemPerBlock);
  SHOW(all.clusterLaunch);
  SHOW(all.streamPrioritiesSupported);
  SHOW(all.accessPolicyMaxWindowSize);
  size_t width, available, total;
  for (cudaChannelFormatDesc format :
       {cudaCreateChannelDesc<char>(), cudaCreateChannelDesc<float>(),
        cudaCreateChannelDesc<float4>()}) {
    CALL(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
    SHOW(width);
  }
  CALL(cudaDeviceGetTexture1DLinearMaxWidth(&width, nullptr, 0));
  CALL(cudaMemGetInfo(&available, &total));
  SHOW(available <= total);
  SHOW(total == all.totalGlobalMem);
  CALL(cudaMemGetInfo(nullptr, nullptr));
}

SWEEP(flags) {
  unsigned flags;
  CALL(cudaGetDeviceFlags(&flags));
  SHOW(flags);
  CALL(cudaGetDeviceFlags(nullptr));
  for (unsigned set : {1, 2, 3, 4, 5, 7, 8, 0x10, 0x20, 0x40, 0x80, 0x100, 0}) {
    CALL(cudaSetDeviceFlags(set));
    cudaGetDeviceFlags(&flags);
    SHOW(flags);
  }
  CALL(cudaInitDevice(0, 2, cudaInitDeviceFlagsAreValid));
  cudaGetDeviceFlags(&flags);
  SHOW(flags);
  cudaSetDeviceFlags(0);
  cudaFuncCache cache;
  for (int set : {1, 2, 3, 4, 0}) {
    CALL(cudaDeviceSetCacheConfig(cudaFuncCache(set)));
    cudaDeviceGetCacheConfig(&cache);
    SHOW(cache);
  }
  CALL(cudaDeviceGetCacheConfig(nullptr));
  cudaSharedMemConfig banks;
  for (int set : {0, 1, 2, 3}) {
    CALL(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(set)));
    cudaDeviceGetSharedMemConfig(&banks);
    SHOW(banks);
  }
  CALL(cudaDeviceGetSharedMemConfig(nullptr));
  int least, greatest;
  CALL(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SHOW(least);
  SHOW(greatest);
  CALL(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
  CALL(cudaProfilerStart());
  CALL(cudaProfilerStop());
  CALL(cudaCtxResetPersistingL2Cache());
}

SWEEP(limits) {
  size_t value;
  // The first size of the buffer for printf depends on the board.
  for (int limit : {0, 2, 3, 4, 5, 100}) {
    value = 1;
    CALL(cudaDeviceGetLimit(&value, cudaLimit(limit)));
    SHOW(value);
  }
  CALL(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  CALL(cudaDeviceSetLimit(cudaLimit(100), 1));
  for (int limit : {0, 1, 2, 3, 4, 5})
    for (size_t set : {0, 1, 33, 100, 2000, 5000001}) {
      CALL(cudaDeviceSetLimit(cudaLimit(limit), set));
      CALL(cudaDeviceGetLimit(&value, cudaLimit(limit)));
      SHOW(value);
    }
  CALL(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  CALL(cudaDeviceReset());
  use_heap<<<1, 1>>>();
  CALL(cudaDeviceSynchronize());
  CALL(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  CALL(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2 << 20));
  print<<<1, 1>>>();
  CALL(cudaDeviceSynchronize());
  CALL(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4 << 20));
  CALL(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
}

SWEEP(reset) {
  int *memory = zeroed(), value = 9;
  size_t limit;
  unsigned flags;
  cudaMemcpyToSymbol(variable, &value, 4);
  cudaSetDeviceFlags(cudaDeviceScheduleYield);
  cudaDeviceSetLimit(cudaLimitStackSize, 2048);
  cudaSetDevice(-1);
  CALL(cudaDeviceReset());
  CALL(cudaDeviceReset());
  CALL(cudaFree(memory));
  cudaMemcpyFromSymbol(&value, variable, 4);
  SHOW(value);
  cudaDeviceGetLimit(&limit, cudaLimitStackSize);
  SHOW(limit);
  cudaGetDeviceFlags(&flags);
  SHOW(flags);
}

SWEEP(last_error) {
  cudaSetDevice(-1);
  SHOW(cudaPeekAtLastError());
  cudaFree(nullptr);
  SHOW(cudaPeekAtLastError());
  cudaMalloc((void **)nullptr, 1);
  SHOW(cudaPeekAtLastError());
  std::thread([] { SHOW(cudaGetLastError()); }).join();
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  show("name", cudaGetErrorName(cudaErrorNotReady));
  SHOW(strlen(cudaGetErrorString(cudaErrorNotReady)));
}

// Last, since nothing works after it.
SWEEP(sticky_error) {
  int *memory = zeroed(), value;
  void *more;
  size_t size;
  unsigned flags;
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  cudaGraph_t graph;
  cudaDeviceProp all;
  cudaPointerAttributes attributes;
  fail<<<1, 1>>>();
  CALL(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  CALL(cudaMalloc(&more, 4));
  CALL(cudaMallocHost(&more, 4));
  CALL(cudaFree(memory));
  CALL(cudaFree(nullptr));
  CALL(cudaMemcpy(&value, memory, 4, D2H));
  CALL(cudaMemset(memory, 0, 4));
  CALL(cudaStreamQuery(stream));
  CALL(cudaStreamSynchronize(stream));
  CALL(cudaEventRecord(event));
  CALL(cudaEventQuery(event));
  CALL(cudaEventDestroy(event));
  CALL(cudaStreamDestroy(stream));
  CALL(cudaGetDevice(&value));
  CALL(cudaSetDevice(0));
  CALL(cudaGetDeviceCount(&value));
  CALL(cudaGetDeviceProperties(&all, 0));
  CALL(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  CALL(cudaGetDeviceFlags(&flags));
  CALL(cudaMemGetInfo(&size, &size));
  CALL(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  CALL(cudaGraphCreate(&graph, 0));
  CALL(cudaPointerGetAttributes(&attributes, memory));
}

// CHECK: choice: 0 1 1 0 0 1 101 101 0 0 101 101 0 1 0 0 0 1 1 0 1 101 1 1 0 0 1
// CHECK-NEXT: choice: 1 0 1 1 0 12 0 0 1 101 1 1 101 1 1 1 4
// CHECK-NEXT: peers: 0 0 1 101 101 101 101 101 0 217 1 705 101 101 101 101 101 101 1
// CHECK-NEXT: attributes: 1024 1024 1024 64 2147483647 65535 65535 49152 65536 32 2147483647
// CHECK-NEXT: attributes: 65536 512 1 0 1 0 131072 131072 65536 16384 16384 16384 32768
// CHECK-NEXT: attributes: 32768 2048 512 1 0 2048 1 32768 2048 32768 32768 8192 8192
// CHECK-NEXT: attributes: 32768 32 32768 32768 2046 32768 131072 65536 16384 16384 16384
// CHECK-NEXT: attributes: 32768 2048 32768 32768 2048 32768 32768 2046 268435456 131072
// CHECK-NEXT: attributes: 65000 2097120 32768 32768 9 0 32768 1 1 1 233472 65536 1 1
// CHECK-NEXT: attributes: 1 1 1 232448 1 32 134217728 1024 1 1 4 1 1 1 1 101 0 1 101
// CHECK-NEXT: attributes: 937927ac 32 512 233472 1024 1 1 134217728 0 1073741824 0 1073741824
// CHECK-NEXT: attributes: 0 268435456 1 0 1 1 0
// CHECK-NEXT: flags: 0 8 1 0 9 0 10 1 10 0 12 1 12 1 12 0 8 0 24 0 8 0 8 0 136 1 136 0
// CHECK-NEXT: flags: 8 0 10 0 1 0 2 0 3 1 3 0 0 1 0 1 0 1 0 1 1 1 1 0 0 -5 0 0 0 0
// CHECK-NEXT: limits: 0 1024 0 8388608 215 1 0 2048 0 64 1 1 1 1 0 0 0 0 0 16 0 0 48 0
// CHECK-NEXT: limits: 0 112 0 0 2000 1 0 2000 0 0 524288 0 0 524288 0 0 524288 0 0 524288
// CHECK-NEXT: limits: 0 0 524288 0 0 5000192 0 0 4194304 0 0 4194304 0 0 4194304 0 0
// CHECK-NEXT: limits: 4194304 0 0 4194304 0 0 5046272 215 215 5046272 215 215 5046272
// CHECK-NEXT: limits: 215 215 5046272 215 215 5046272 215 215 5046272 215 215 5046272
// CHECK-NEXT: limits: 0 0 32 0 0 32 0 0 33 0 0 100 0 0 2000 0 0 599186 0 0 0 0 0 1 0
// CHECK-NEXT: limits: 0 33 0 0 100 1 0 100 1 0 100 0 0 0 1 0 printed
// CHECK-NEXT: 0 1 0
// CHECK-NEXT: reset: 0/101 0 1 7 1024 8
// CHECK-NEXT: last_error: 101 101 1 0 1 0 cudaErrorNotReady 16
// CHECK-NEXT: sticky_error: 710 0 0 710 710 710 710 710 710 710 710 710 710 710 710 0
// CHECK-NEXT: sticky_error: 0 0 0 0 0 710 710 0 0
