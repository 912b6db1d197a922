// Copies and sets of linear memory, in one, two and three dimensions.
#include "Inputs/sweep.cuh"

const size_t SIZE = 2 << 20;
std::vector<unsigned char> source = pattern(4096);
unsigned char host[4096];

SWEEP(directions) {
  char *device = zeroed<char>(64), *shared, *locked;
  cudaMallocManaged(&shared, 64);
  cudaMallocHost(&locked, 64);
  cudaMemset(shared, 0, 64);
  cudaDeviceSynchronize();
  memset(locked, 0, 64);
  for (cudaMemcpyKind kind : {H2D, D2H, D2D, ANY, NO_KIND})
    for (char *to : {(char *)host, device, shared, locked})
      for (char *from : {(char *)host, device, shared, locked})
        CALL(cudaMemcpy(to, from + 8, 4, kind));
  for (char *to : {(char *)host, shared, locked})
    CALL(cudaMemcpy(to, host + 8, 4, H2H));
}

SWEEP(rows) {
  char *device = zeroed<char>(SIZE), *other = zeroed<char>(SIZE);
  cudaStream_t stream = new_stream();
  for (size_t size : {0, 4}) {
    CALL(cudaMemcpy(nullptr, host, size, H2D));
    CALL(cudaMemcpy(device, nullptr, size, H2D));
    CALL(cudaMemcpy(nullptr, device, size, D2H));
    CALL(cudaMemcpy(device, host, size, NO_KIND));
    CALL(cudaMemcpyAsync(nullptr, host, size, H2D));
    CALL(cudaMemcpyAsync(device, host, size, NO_KIND));
    CALL(cudaMemset(nullptr, 0, size));
    CALL(cudaMemset(host, 0, size));
    CALL(cudaMemsetAsync(nullptr, 0, size));
    CALL(cudaMemcpyPeer(device, 0, other, 0, size));
    CALL(cudaMemcpyPeer(device, 99, other, 0, size));
    CALL(cudaMemcpyPeer(device, 0, other, -1, size));
    CALL(cudaMemcpyPeerAsync(device, 0, other, 0, size, stream));
    CALL(cudaMemcpyPeerAsync(device, 0, other, 99, size, stream));
    cudaDeviceSynchronize();
  }
  CALL(cudaMemcpy(device + SIZE - 4, host, 4, H2D));
  CALL(cudaMemcpy(device + SIZE - 4, host, 5, H2D));
  CALL(cudaMemcpy(host, device + SIZE - 4, 5, D2H));
  CALL(cudaMemset(device + SIZE - 4, 0, 5));
  char *small = zeroed<char>(10);
  CALL(cudaMemcpy(small, host, 11, H2D));
  CALL(cudaMemset(small, 0, 11));
  CALL(cudaMemcpyAsync(device + 1, source.data(), 61, H2D, stream));
  CALL(cudaMemsetAsync(device + 3, 0x1234, 7, stream));
  CALL(cudaMemcpyAsync(other + 2, device, 50, D2D, stream));
  show_memory("row", other, 64);
  char *locked;
  cudaMallocHost(&locked, 64);
  CALL(cudaMemset(locked, -2, 64));
  cudaDeviceSynchronize();
  SHOW(locked[63]);
}

SWEEP(planes) {
  char *device = zeroed<char>(SIZE);
  struct {
    size_t to, from, width, height;
  } cases[] = {{16, 12, 10, 3},
               {10, 10, 10, 3},
               {9, 12, 10, 3},
               {16, 9, 10, 3},
               {9, 9, 10, 1},
               {0, 0, 10, 1},
               {16, 12, 0, 3},
               {16, 12, 10, 0},
               {4, 4, 10, 0},
               {0, 0, 0, 0},
               {SIZE, 12, 10, 2},
               {SIZE - 10, 12, 10, 2},
               {size_t(1) << 32, 12, 10, 1}};
  for (auto c : cases) {
    CALL(cudaMemcpy2D(device, c.to, source.data(), c.from, c.width, c.height, H2D));
    CALL(cudaMemcpy2DAsync(device, c.to, source.data() + 1, c.from, c.width, c.height, H2D));
    CALL(cudaMemset2D(device, c.to, 5, c.width, c.height));
    CALL(cudaMemset2DAsync(device, c.to, 6, c.width / 2, c.height));
  }
  CALL(cudaMemcpy2D(device, 16, host, 16, 4, 4, NO_KIND));
  CALL(cudaMemcpy2D(device, 16, host, 16, 0, 0, NO_KIND));
  CALL(cudaMemcpy2D(nullptr, 16, host, 16, 4, 4, H2D));
  CALL(cudaMemset2D(host, 16, 0, 4, 4));
  device = zeroed<char>(256);
  cudaMemcpy2D(device + 1, 20, source.data(), 13, 11, 5, H2D);
  cudaMemset2D(device + 23, 20, 9, 3, 2);
  cudaMemcpy2D(device + 128, 7, device, 20, 6, 4, D2D);
  show_memory("plane", device, 256);
}

SWEEP(boxes) {
  char *device = zeroed<char>(SIZE);
  cudaMemcpy3DParms good = {};
  good.srcPtr = {source.data(), 12, 10, 5};
  good.dstPtr = {device, 16, 16, 6};
  good.srcPos = {1, 1, 1};
  good.dstPos = {2, 1, 3};
  good.extent = {9, 3, 2};
  good.kind = H2D;
  CALL(cudaMemcpy3D(&good));
  show_memory("box", device, 1024);
  cudaMemcpy3DParms p;
#define WITH(...) (p = good, __VA_ARGS__, &p)
  CALL(cudaMemcpy3D(nullptr));
  CALL(cudaMemcpy3DAsync(nullptr));
  CALL(cudaMemcpy3D(WITH(p.extent.width = 0)));
  CALL(cudaMemcpy3D(WITH(p.extent.height = 0)));
  CALL(cudaMemcpy3D(WITH(p.extent.depth = 0)));
  CALL(cudaMemcpy3D(WITH(p.extent.width = 11)));
  CALL(cudaMemcpy3D(WITH(p.extent.width = 12)));
  CALL(cudaMemcpy3D(WITH(p.extent.width = 13)));
  CALL(cudaMemcpy3D(WITH(p.extent.height = 4)));
  CALL(cudaMemcpy3D(WITH(p.extent.height = 5)));
  CALL(cudaMemcpy3D(WITH(p.extent.height = 6)));
  CALL(cudaMemcpy3D(WITH(p.extent = {9, 6, 1})));
  CALL(cudaMemcpy3D(WITH(p.extent = {9, 6, 1}, p.srcPos = p.dstPos = {})));
  CALL(cudaMemcpy3D(WITH(p.extent = {20, 1, 1})));
  CALL(cudaMemcpy3D(WITH(p.extent = {20, 1, 1}, p.srcPos = p.dstPos = {})));
  CALL(cudaMemcpy3D(WITH(p.dstPos.x = 8)));
  CALL(cudaMemcpy3D(WITH(p.dstPos.y = 4)));
  CALL(cudaMemcpy3D(WITH(p.dstPos.z = SIZE)));
  CALL(cudaMemcpy3D(WITH(p.srcPtr.xsize = 0)));
  CALL(cudaMemcpy3D(WITH(p.srcPtr.ysize = 0)));
  CALL(cudaMemcpy3D(WITH(p.srcPtr.pitch = 0)));
  CALL(cudaMemcpy3D(WITH(p.srcPtr.ptr = nullptr)));
  CALL(cudaMemcpy3D(WITH(p.dstPtr.ptr = nullptr, p.extent = {})));
  CALL(cudaMemcpy3D(WITH(p.kind = NO_KIND)));
  CALL(cudaMemcpy3D(WITH(p.kind = ANY)));
  CALL(cudaMemcpy3D(WITH(p.kind = D2D)));
  CALL(cudaMemcpy3DAsync(WITH(p.srcPos = {}), new_stream()));
  cudaDeviceSynchronize();
  char *other = zeroed<char>(1024);
  cudaMemcpy3DPeerParms peer = {};
  peer.srcPtr = good.dstPtr;
  peer.srcPos = good.dstPos;
  peer.dstPtr = {other, 10, 10, 4};
  peer.extent = good.extent;
  CALL(cudaMemcpy3DPeer(&peer));
  peer.dstPos.z = 4;
  CALL(cudaMemcpy3DPeerAsync(&peer));
  show_memory("peer", other, 1024);
  peer.srcDevice = 99;
  CALL(cudaMemcpy3DPeer(&peer));
  CALL(cudaMemcpy3DPeer(nullptr));
}

SWEEP(sets_of_boxes) {
  for (cudaExtent extent : {cudaExtent{5, 3, 2},
                            {16, 4, 3},
                            {17, 3, 2},
                            {17, 1, 1},
                            {5, 5, 2},
                            {5, 5, 1},
                            {0, 3, 2},
                            {5, 0, 2},
                            {5, 3, 0},
                            {16, 4, SIZE}}) {
    char *device = zeroed<char>(SIZE);
    CALL(cudaMemset3D({device, 16, 10, 4}, 3, extent));
    CALL(cudaMemset3DAsync({device + 512, 16, 10, 4}, 4, extent));
    if (extent.depth < SIZE)
      show_memory("box", device, 1024);
  }
  CALL(cudaMemset3D({nullptr, 16, 10, 4}, 3, {1, 1, 1}));
  CALL(cudaMemset3D({nullptr, 16, 10, 4}, 3, {0, 0, 0}));
}

SWEEP(batches) {
  char *device = zeroed<char>(64);
  void *to[] = {device, device + 32};
  const void *from[] = {source.data(), source.data() + 100};
  size_t sizes[] = {5, 9}, first = 0;
  cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
  cudaStream_t stream = new_stream();
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
  show_memory("batch", device, 64);
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, 0));
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 0, &attributes, &first, 1, stream));
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 0, stream));
  first = 1;
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
  first = 0, attributes = {};
  CALL(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
}

// CHECK: directions: 1 1 1 1 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1 0
// CHECK-NEXT: directions: 0 0 1 1 1 1 1 0 0 0 1 0 0 0 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// CHECK-NEXT: directions: 0 0 0 0 21 21 21 21 21 21 21 21 21 21 21 21 21 21 21 21 0 0
// CHECK-NEXT: directions: 0
// CHECK-NEXT: rows: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 21 1 21 1 1 1 0 101 101 0 101 0
// CHECK-NEXT: rows: 1 1 1 1 1 0 0 0 9970d8ee 0 -2
// CHECK-NEXT: planes: 0 0 0 0 0 0 0 0 12 12 1 0 12 12 0 0 1 1 0 0 0 0 0 0 0 0 0 0 0 0
// CHECK-NEXT: planes: 0 0 0 0 0 0 0 0 0 0 1 1 1 1 0 0 0 0 0 0 0 0 21 0 1 1 b94757f7
// CHECK-NEXT: boxes: 0 00dc72f9 1 1 0 0 0 0 1 12 0 1 12 1 1 1 1 1 1 1 0 12 12 1 0 21 0
// CHECK-NEXT: boxes: 1 0 0 0 e7047d05 101 1
// CHECK-NEXT: sets_of_boxes: 0 0 c5f9b425 0 0 31247785 1 1 1f116dc5 0 0 7715dd92 1 1 1f116dc5
// CHECK-NEXT: sets_of_boxes: 1 1 1f116dc5 0 0 1f116dc5 0 0 1f116dc5 0 0 1f116dc5 1 1
// CHECK-NEXT: sets_of_boxes: 1 0
// CHECK-NEXT: batches: 0 245dc315 1 1 1 1 1
