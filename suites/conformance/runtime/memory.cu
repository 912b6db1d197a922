// Allocating, registering and describing memory, and advice about it.
#include "Inputs/sweep.cuh"

const size_t HUGE_SIZE = size_t(1) << 60;
__device__ int variable[4] = {1, 2, 3, 4};
__constant__ short constant[3] = {5, 6, 7};
__managed__ int managed_variable;
alignas(4096) char host[4 << 12];

template <class T = char> T *managed(size_t size) {
  T *memory;
  cudaMallocManaged(&memory, size);
  return memory;
}
char *pinned(size_t size) {
  char *memory;
  cudaMallocHost(&memory, size);
  return memory;
}

SWEEP(allocation) {
  void *p;
  for (size_t size : {size_t(0), size_t(1), size_t(1000), HUGE_SIZE, ~size_t(0)}) {
    p = host;
    CALL(cudaMalloc(&p, size));
    SHOW(p == nullptr);
    SHOW(p == host);
    SHOW(size_t(p) % 256);
    if (p != host)
      cudaFree(p);
    p = host;
    CALL(cudaMallocManaged(&p, size));
    SHOW(p == nullptr);
    if (p != host)
      cudaFree(p);
    p = host;
    CALL(cudaMallocHost(&p, size));
    SHOW(p == nullptr);
    if (p != host)
      cudaFreeHost(p);
  }
  CALL(cudaMalloc((void **)nullptr, 4));
  CALL(cudaMalloc((void **)nullptr, 0));
  CALL(cudaMallocManaged((void **)nullptr, 4));
  CALL(cudaMallocHost((void **)nullptr, 4));
  CALL(cudaHostAlloc((void **)nullptr, 4, 0));
  for (unsigned flags : {0, 1, 2, 3, 4})
    CALL(cudaMallocManaged(&p, 4, flags));
  for (unsigned flags : {0, 1, 2, 4, 7, 8, 16}) {
    unsigned read = 99;
    p = nullptr;
    CALL(cudaHostAlloc(&p, 4, flags));
    CALL(cudaHostGetFlags(&read, p));
    SHOW(read);
  }
  unsigned flags;
  CALL(cudaHostGetFlags(&flags, host));
  CALL(cudaHostGetFlags(&flags, zeroed()));
  CALL(cudaHostGetFlags(&flags, managed(4)));
  CALL(cudaHostGetFlags(nullptr, pinned(4)));
  CALL(cudaHostGetFlags(&flags, pinned(4) + 1));
}

SWEEP(pitch) {
  void *p;
  size_t pitch;
  for (size_t width : {size_t(0), size_t(1), size_t(512), size_t(513), HUGE_SIZE})
    for (size_t height : {0, 3}) {
      p = host, pitch = 7;
      CALL(cudaMallocPitch(&p, &pitch, width, height));
      SHOW(pitch);
      SHOW(p == nullptr);
      cudaPitchedPtr box = {host, 7, 7, 7};
      CALL(cudaMalloc3D(&box, {width, height, 2}));
      SHOW(box.pitch);
      SHOW(box.xsize);
      SHOW(box.ysize);
      SHOW(box.ptr == nullptr);
    }
  CALL(cudaMallocPitch(&p, nullptr, 1, 1));
  CALL(cudaMallocPitch((void **)nullptr, &pitch, 1, 1));
  CALL(cudaMalloc3D(nullptr, {1, 1, 1}));
  cudaPitchedPtr box;
  CALL(cudaMalloc3D(&box, {1, 1, 0}));
  SHOW(box.ptr == nullptr);
}

SWEEP(freeing) {
  char *device = zeroed<char>(64), *shared = managed(64), *locked = pinned(64);
  void *symbol;
  cudaGetSymbolAddress(&symbol, variable);
  for (void *p : {(void *)nullptr, (void *)host, (void *)(device + 1), (void *)(shared + 1),
                  (void *)(locked + 1), symbol}) {
    CALL(cudaFree(p));
    CALL(cudaFreeHost(p));
  }
  CALL(cudaFreeHost(device));
  CALL(cudaFree(device));
  CALL(cudaFree(device));
  CALL(cudaFreeHost(shared));
  CALL(cudaFree(shared));
  CALL(cudaFree(shared));
  CALL(cudaFree(locked));
  CALL(cudaFreeHost(locked));
  CALL(cudaFreeHost(locked));
}

SWEEP(registration) {
  void *p;
  unsigned read;
  CALL(cudaHostRegister(nullptr, 4, 0));
  CALL(cudaHostRegister(host, 0, 0));
  CALL(cudaHostRegister(host, 4, 16));
  for (unsigned flags : {0, 1, 2, 3}) {
    CALL(cudaHostRegister(host, 4096, flags));
    CALL(cudaHostGetFlags(&read, host));
    SHOW(read);
    CALL(cudaHostUnregister(host));
  }
  CALL(cudaHostRegister(host, 8192, 0));
  CALL(cudaHostRegister(host, 8192, 0));
  CALL(cudaHostRegister(host + 4096, 8192, 0));
  CALL(cudaHostGetDevicePointer(&p, host + 5, 0));
  SHOW(p == host + 5);
  CALL(cudaHostGetDevicePointer(&p, host, 1));
  CALL(cudaHostGetDevicePointer((void **)nullptr, host, 0));
  CALL(cudaFreeHost(host));
  CALL(cudaFree(host));
  CALL(cudaHostUnregister(host + 1));
  CALL(cudaHostUnregister(host));
  CALL(cudaHostUnregister(host));
  CALL(cudaHostUnregister(nullptr));
  CALL(cudaHostGetDevicePointer(&p, host, 0));
  for (char *other : {pinned(64), zeroed<char>(64), managed(64)}) {
    CALL(cudaHostGetDevicePointer(&p, other, 0));
    CALL(cudaHostRegister(other, 64, 0));
    CALL(cudaHostUnregister(other));
  }
}

SWEEP(pointers) {
  char *device = zeroed<char>(64), *freed = zeroed<char>(4 << 20), *ordered;
  void *symbol;
  cudaGetSymbolAddress(&symbol, variable);
  cudaMallocAsync(&ordered, 64, 0);
  cudaHostRegister(host + 4096, 4096, 0);
  char *shared = managed(64), *locked = pinned(64);
  cudaFree(freed);
  for (char *p : {(char *)nullptr, host, host + 4096, device, device + 63, freed, shared, locked,
                  (char *)symbol, (char *)&managed_variable, ordered}) {
    cudaPointerAttributes found;
    CALL(cudaPointerGetAttributes(&found, p));
    SHOW(found.type);
    SHOW(found.device);
    SHOW(found.devicePointer == p);
    SHOW(found.hostPointer == p);
  }
  CALL(cudaPointerGetAttributes(nullptr, device));
  cudaHostUnregister(host + 4096);
}

SWEEP(symbols) {
  void *p;
  size_t size;
  int values[4] = {}, *device = zeroed(4);
  CALL(cudaGetSymbolSize(&size, variable));
  SHOW(size);
  CALL(cudaGetSymbolSize(&size, constant));
  SHOW(size);
  CALL(cudaGetSymbolSize(&size, host));
  CALL(cudaGetSymbolSize(&size, (const void *)nullptr));
  CALL(cudaGetSymbolAddress(&p, host));
  CALL(cudaGetSymbolAddress(&p, (const void *)nullptr));
  CALL(cudaGetSymbolAddress(&p, variable));
  SHOW(fetch((int *)p + 2));
  CALL(cudaGetSymbolSize(&size, (const void *)p));
  for (size_t offset : {size_t(0), size_t(12), size_t(16), size_t(17), ~size_t(0)})
    for (size_t count : {0, 4, 8}) {
      CALL(cudaMemcpyFromSymbol(values, variable, count, offset));
      SHOW(values[0]);
      CALL(cudaMemcpyToSymbol(variable, values, count, offset));
    }
  for (cudaMemcpyKind kind : {H2H, H2D, D2H, D2D, ANY, NO_KIND}) {
    int *other = kind == D2D ? device : values;
    CALL(cudaMemcpyToSymbol(variable, other, 4, 0, kind));
    CALL(cudaMemcpyFromSymbol(other, variable, 4, 0, kind));
    CALL(cudaMemcpyToSymbolAsync(variable, other, 4, 0, kind));
    CALL(cudaMemcpyFromSymbolAsync(other, variable, 4, 0, kind));
  }
  CALL(cudaMemcpyToSymbol(host, values, 4));
  CALL(cudaMemcpyToSymbol(host, values, 0));
  CALL(cudaMemcpyToSymbol(variable, nullptr, 4));
  CALL(cudaMemcpyFromSymbol(nullptr, variable, 4));
  CALL(cudaMemcpyFromSymbol(values, constant, 4, 2));
  SHOW(values[0]);
}

void show_range(void *start, size_t size) {
  int values[2];
  for (int attribute : {1, 2, 3, 4, 5, 7}) {
    values[0] = 77;
    cudaMemRangeGetAttribute(values, 4, cudaMemRangeAttribute(attribute), start, size);
    SHOW(values[0]);
  }
}

SWEEP(advice) {
  const size_t page = 2 << 20;
  char *shared = managed(2 * page), *device = zeroed<char>(64);
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, cpu = {cudaMemLocationTypeHost, 0},
                        nowhere = {cudaMemLocationTypeInvalid, 0},
                        absent = {cudaMemLocationTypeDevice, 99};
  show_range(shared, page);
  for (int advice : {1, 3, 5})
    CALL(cudaMemAdvise(shared, page, cudaMemoryAdvise(advice), gpu));
  CALL(cudaMemPrefetchAsync(shared, page, gpu, 0));
  show_range(shared, page);
  show_range(shared, 2 * page);
  show_range(shared + 8, 8);
  for (int advice : {2, 6, 3, 5})
    CALL(cudaMemAdvise(shared, 2 * page, cudaMemoryAdvise(advice), advice == 6 ? gpu : cpu));
  CALL(cudaMemPrefetchAsync(shared, 2 * page, cpu, 0));
  show_range(shared, 2 * page);
  CALL(cudaMemAdvise(shared, page, cudaMemAdviseUnsetPreferredLocation, cpu));
  show_range(shared, page);
  for (cudaMemLocation where : {nowhere, absent}) {
    CALL(cudaMemPrefetchAsync(shared, 4, where, 0));
    for (int advice : {1, 3, 4, 5})
      CALL(cudaMemAdvise(shared, 4, cudaMemoryAdvise(advice), where));
  }
  for (int advice : {0, 7})
    CALL(cudaMemAdvise(shared, 4, cudaMemoryAdvise(advice), gpu));
  int values[3] = {};
  for (char *p : {(char *)nullptr, device}) {
    CALL(cudaMemAdvise(p, 4, cudaMemAdviseSetReadMostly, gpu));
    CALL(cudaMemPrefetchAsync(p, 4, gpu, 0));
    CALL(cudaMemRangeGetAttribute(values, 4, cudaMemRangeAttributeReadMostly, p, 4));
    CALL(cudaStreamAttachMemAsync(0, p, 0, cudaMemAttachGlobal));
  }
  for (size_t size : {size_t(0), 64 * page}) {
    CALL(cudaMemAdvise(shared, size, cudaMemAdviseSetReadMostly, gpu));
    CALL(cudaMemPrefetchAsync(shared, size, gpu, 0));
    CALL(cudaMemRangeGetAttribute(values, 4, cudaMemRangeAttributeReadMostly, shared, size));
  }
  CALL(cudaMemPrefetchAsync(shared, 4, gpu, 1));
  CALL(cudaMemRangeGetAttribute(values, 8, cudaMemRangeAttributeReadMostly, shared, 4));
  CALL(cudaMemRangeGetAttribute(values, 4, cudaMemRangeAttribute(0), shared, 4));
  CALL(cudaMemRangeGetAttribute(nullptr, 4, cudaMemRangeAttributeReadMostly, shared, 4));
  CALL(cudaMemRangeGetAttribute(values, 6, cudaMemRangeAttributeAccessedBy, shared, 4));
  CALL(cudaMemRangeGetAttribute(values, 12, cudaMemRangeAttributeAccessedBy, shared, page));
  SHOW(values[0]);
  SHOW(values[2]);
  void *results[] = {values, values + 1};
  size_t sizes[] = {4, 4};
  cudaMemRangeAttribute attributes[] = {cudaMemRangeAttributeReadMostly,
                                        cudaMemRangeAttributePreferredLocation};
  CALL(cudaMemRangeGetAttributes(results, sizes, attributes, 2, shared + page, page));
  SHOW(values[0]);
  SHOW(values[1]);
  CALL(cudaMemRangeGetAttributes(results, sizes, attributes, 0, shared, page));
}

SWEEP(attachment) {
  const size_t page = 2 << 20;
  char *shared = managed(2 * page);
  cudaStream_t stream = new_stream();
  for (unsigned flags : {4, 2, 1, 3}) {
    CALL(cudaStreamAttachMemAsync(stream, shared, 0, flags));
    cudaDeviceSynchronize();
  }
  CALL(cudaStreamAttachMemAsync(0, shared, 0, cudaMemAttachSingle));
  CALL(cudaStreamAttachMemAsync(stream, shared, 4, 1));
  CALL(cudaStreamAttachMemAsync(stream, shared, 2 * page, 1));
  CALL(cudaStreamAttachMemAsync(stream, shared + 4, 0, 1));
}

// CHECK: allocation: 0 1 0 0 0 1 0 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 2 1 0 0 2 1
// CHECK-NEXT: allocation: 2 1 2 1 0 0 2 1 2 1 1 1 1 1 1 1 0 0 1 1 0 0 2 0 0 2 0 0 2 0
// CHECK-NEXT: allocation: 0 6 0 0 6 1 1 99 1 1 99 1 1 0 1 0
// CHECK-NEXT: pitch: 0 0 1 0 0 0 0 1 0 0 1 0 0 0 3 1 0 0 1 0 0 1 0 1 0 512 0 0 512 1 3
// CHECK-NEXT: pitch: 0 0 0 1 0 0 512 0 1 0 512 0 0 512 512 3 0 0 0 1 0 0 513 0 1 0 1024
// CHECK-NEXT: pitch: 0 0 1024 513 3 0 0 0 1 0 0 1152921504606846976 0 1 2 1152921504606846976
// CHECK-NEXT: pitch: 1 2 1152921504606846976 7 7 1 1 1 1 0 1
// CHECK-NEXT: freeing: 0 0 1 1 1 1 1 1 1 1 1 1 1 0 1 1 0 1 1 0 1
// CHECK-NEXT: registration: 1 1 1 0 0 2 0 0 0 3 0 0 0 2 0 0 0 3 0 0 712 712 0 1 1 1 1
// CHECK-NEXT: registration: 1 1 0 713 1 1 0 1 1 1 1 1 1 1 1
// CHECK-NEXT: pointers: 0 0 -2 1 1 0 0 -2 0 1 0 1 0 1 1 0 2 0 1 0 0 2 0 1 0 0 0 -2 0 1
// CHECK-NEXT: pointers: 0 3 0 1 1 0 1 0 1 1 0 2 0 1 0 0 3 0 1 1 0 2 0 1 0 1
// CHECK-NEXT: symbols: 0 16 0 6 13 13 13 13 0 3 13 0 0 0 0 1 0 0 1 0 0 1 0 0 4 0 1 4 1
// CHECK-NEXT: symbols: 0 4 0 1 4 1 1 4 1 0 4 0 1 4 1 1 4 1 0 4 0 1 4 1 1 4 1 21 21 21
// CHECK-NEXT: symbols: 21 0 21 0 21 21 0 21 0 0 0 0 0 0 0 0 0 21 21 21 21 13 0 1 1 0
// CHECK-NEXT: symbols: 458758
// CHECK-NEXT: advice: 0 -2 -2 -2 0 0 0 0 0 0 1 0 0 0 1 1 0 -2 -2 -2 0 0 1 0 0 0 1 1 0
// CHECK-NEXT: advice: 0 0 0 0 0 -1 -1 -1 2 2 0 0 -2 -1 -1 0 2 1 1 1 1 1 101 0 1 0 1 1
// CHECK-NEXT: advice: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0 -1 -2 0 0 -1 1
// CHECK-NEXT: attachment: 0 0 0 1 1 1 0 1
