// Arrays, copies with them, and the making of texture and surface objects.
#include "Inputs/sweep.cuh"

const cudaChannelFormatDesc FLOAT = cudaCreateChannelDesc<float>(),
                            BYTE = cudaCreateChannelDesc<unsigned char>(),
                            INT = cudaCreateChannelDesc<int>();
std::vector<unsigned char> source = pattern(4096);
unsigned char host[4096];

cudaArray_t new_array(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = FLOAT) {
  cudaArray_t array;
  cudaMalloc3DArray(&array, &format, extent, flags);
  return array;
}

void describe(cudaArray_t array) {
  cudaChannelFormatDesc format = {};
  cudaExtent extent = {};
  unsigned flags = 0;
  char text[80];
  cudaArrayGetInfo(&format, &extent, &flags, array);
  snprintf(text, sizeof text, "%zux%zux%zu,%u,%d.%d.%d.%d,%d", extent.width, extent.height,
           extent.depth, flags, format.x, format.y, format.z, format.w, format.f);
  show("array", text);
}

SWEEP(formats) {
  cudaArray_t array;
  for (int kind : {0, 1, 2, 3})
    for (int bits : {0, 4, 8, 16, 32, 64})
      for (int channels : {1, 2, 3, 4}) {
        cudaChannelFormatDesc format =
            cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                                  channels > 3 ? bits : 0, cudaChannelFormatKind(kind));
        CALL(cudaMallocArray(&array, &format, 4));
      }
  for (cudaChannelFormatDesc format : {cudaChannelFormatDesc{8, 16, 0, 0},
                                       {8, 0, 8, 0},
                                       {0, 8, 0, 0},
                                       {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1},
                                       {16, 16, 0, 0, cudaChannelFormatKindSignedNormalized16X2},
                                       {16, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}}) {
    array = nullptr;
    CALL(cudaMallocArray(&array, &format, 4));
    if (array)
      describe(array);
  }
  CALL(cudaMallocArray(&array, nullptr, 4));
  CALL(cudaMallocArray(nullptr, &FLOAT, 4));
  cudaChannelFormatDesc format;
  CALL(cudaGetChannelDesc(&format, new_array({4}, 0, cudaCreateChannelDesc<short2>())));
  SHOW(format.y);
  SHOW(format.z);
  SHOW(format.f);
  CALL(cudaGetChannelDesc(&format, nullptr));
  CALL(cudaGetChannelDesc(nullptr, new_array({4})));
  CALL(cudaArrayGetInfo(nullptr, nullptr, nullptr, new_array({4})));
  CALL(cudaArrayGetInfo(&format, nullptr, nullptr, nullptr));
  CALL(cudaFreeArray(nullptr));
  CALL(cudaFreeArray(new_array({4})));
}

SWEEP(shapes) {
  cudaArray_t array;
  for (unsigned flags : {0, 1, 2, 3, 4, 5, 8, 9, 10, 0x100}) {
    for (cudaExtent extent : {cudaExtent{0, 0, 0},
                              {0, 4, 0},
                              {4, 0, 0},
                              {4, 3, 0},
                              {4, 0, 2},
                              {4, 3, 2},
                              {4, 4, 6},
                              {4, 3, 6},
                              {4, 4, 12},
                              {4, 4, 7}})
      CALL(cudaMalloc3DArray(&array, &FLOAT, extent, flags));
    CALL(cudaMallocArray(&array, &FLOAT, 4, 4, flags));
    CALL(cudaMallocArray(&array, &FLOAT, 0, 4, flags));
  }
  for (unsigned flags : {0, 2})
    for (cudaExtent extent : {cudaExtent{32768},
                              {32769},
                              {131072},
                              {131073},
                              {131072, 1},
                              {131073, 1},
                              {1, 65536},
                              {1, 65537},
                              {16384, 1, 1},
                              {16385, 1, 1},
                              {1, 1, 16385},
                              {1, 1, 32769}})
      CALL(cudaMalloc3DArray(&array, &BYTE, extent, flags));
  for (cudaExtent extent : {cudaExtent{32768, 0, 1},
                            {32769, 0, 1},
                            {1, 0, 2048},
                            {1, 0, 2049},
                            {1, 32769, 1},
                            {1, 1, 2049}})
    CALL(cudaMalloc3DArray(&array, &BYTE, extent, cudaArrayLayered));
  describe(new_array({5}));
  describe(new_array({5, 1}, 2));
  describe(new_array({5, 0, 3}, 1));
  describe(new_array({5, 5, 12}, 5));
}

SWEEP(mipmaps) {
  cudaMipmappedArray_t mipmap;
  cudaArray_t level, again;
  struct {
    cudaExtent extent;
    unsigned levels, flags;
  } cases[] = {{{9}, 9},          {{9, 3}, 3},       {{2, 3, 9}, 9},
               {{4, 4, 9}, 9, 1}, {{4, 4, 6}, 2, 4}, {{4, 4}, 0}};
  for (auto c : cases) {
    mipmap = nullptr;
    CALL(cudaMallocMipmappedArray(&mipmap, &FLOAT, c.extent, c.levels, c.flags));
    for (unsigned at = 0; mipmap && at < 5; at++) {
      level = nullptr;
      CALL(cudaGetMipmappedArrayLevel(&level, mipmap, at));
      if (level)
        describe(level);
    }
    CALL(cudaFreeMipmappedArray(mipmap));
  }
  CALL(cudaMallocMipmappedArray(&mipmap, &FLOAT, {0}, 1));
  CALL(cudaMallocMipmappedArray(nullptr, &FLOAT, {4}, 1));
  CALL(cudaGetMipmappedArrayLevel(&level, nullptr, 0));
  cudaMallocMipmappedArray(&mipmap, &FLOAT, {4}, 2);
  cudaGetMipmappedArrayLevel(&level, mipmap, 1);
  cudaGetMipmappedArrayLevel(&again, mipmap, 1);
  SHOW(level == again);
  CALL(cudaFreeArray(level));
}

void show_plane(cudaArray_t array) {
  cudaDeviceSynchronize();
  cudaMemcpy2DFromArray(host, 32, array, 0, 0, 32, 4, D2H);
  show_digest("plane", host, 128);
}

SWEEP(planes) {
  cudaArray_t array = new_array({8, 4}), other = new_array({8, 4}), row = new_array({8});
  char *device = zeroed<char>(512);
  cudaMemcpy2DToArray(array, 0, 0, device, 32, 32, 4, D2D);
  cudaMemcpy2DToArray(other, 0, 0, device, 32, 32, 4, D2D);
  struct {
    size_t x, y, pitch, width, height;
  } cases[] = {{0, 0, 40, 32, 4}, {4, 1, 16, 12, 2}, {4, 0, 40, 32, 1}, {0, 1, 40, 32, 4},
               {0, 0, 8, 12, 2},  {0, 0, 8, 12, 1},  {2, 0, 16, 4, 1},  {0, 0, 16, 6, 2},
               {0, 0, 16, 0, 2},  {64, 0, 16, 4, 0}};
  for (auto c : cases) {
    CALL(cudaMemcpy2DToArray(array, c.x, c.y, source.data(), c.pitch, c.width, c.height, H2D));
    CALL(cudaMemcpy2DFromArrayAsync(device, c.pitch, array, c.x, c.y, c.width, c.height, D2D));
    CALL(cudaMemcpy2DArrayToArray(other, 0, 0, array, c.x, c.y, c.width, c.height));
    show_plane(array);
    show_plane(other);
  }
  show_memory("linear", device, 512);
  for (cudaMemcpyKind kind : {H2H, H2D, D2H, ANY}) {
    CALL(cudaMemcpy2DToArrayAsync(array, 0, 0, host, 32, 32, 4, kind));
    CALL(cudaMemcpy2DFromArray(host, 32, array, 0, 0, 32, 4, kind));
    CALL(cudaMemcpy2DArrayToArray(other, 0, 0, array, 0, 0, 4, 1, kind));
    CALL(cudaMemcpyToArray(array, 0, 0, host, 4, kind));
    CALL(cudaMemcpyFromArray(host, array, 0, 0, 4, kind));
    CALL(cudaMemcpyArrayToArray(other, 0, 0, array, 0, 0, 4, kind));
  }
  CALL(cudaMemcpy2DToArray(row, 0, 0, host, 32, 32, 1, H2D));
  CALL(cudaMemcpy2DToArray(row, 0, 0, host, 32, 32, 2, H2D));
  CALL(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 1, H2D));
  CALL(cudaMemcpy2DToArray(array, 0, 0, nullptr, 32, 32, 1, H2D));
  CALL(cudaMemcpy2DToArray(new_array({8, 4, 2}), 0, 0, host, 32, 32, 4, H2D));
  struct {
    size_t x, y, size;
  } runs[] = {{0, 0, 128}, {8, 1, 60}, {28, 3, 4}, {0, 0, 0}, {28, 3, 8}};
  for (auto c : runs) {
    CALL(cudaMemcpyToArray(array, c.x, c.y, source.data() + c.x, c.size, H2D));
    CALL(cudaMemcpyToArrayAsync(array, c.x, c.y, source.data() + 9, c.size, H2D));
    CALL(cudaMemcpyFromArrayAsync(device, array, c.x, c.y, c.size, D2D));
    CALL(cudaMemcpyArrayToArray(other, 0, 0, array, c.x, c.y, c.size));
    if (c.size != 8)
      show_plane(other), show_memory("linear", device, 128);
  }
}

SWEEP(boxes) {
  for (unsigned flags : {0, 1, 4}) {
    cudaArray_t array = new_array({4, 4, 6}, flags), other = new_array({4, 4, 6}, flags);
    cudaMemcpy3DParms in = {nullptr, {}, {source.data(), 20, 4, 5}, array, {}, {}, {4, 4, 6}, H2D},
                      across = {array, {1, 0, 2}, {}, other, {0, 2, 1}, {}, {3, 2, 2}, D2D},
                      out = {other, {}, {}, nullptr, {4, 0, 0}, {host, 32, 4, 4}, {4, 4, 6}, D2H},
                      p;
    memset(host, 0, sizeof host);
    CALL(cudaMemcpy3D(&in));
    in.dstArray = other;
    CALL(cudaMemcpy3DAsync(&in));
    CALL(cudaMemcpy3D(&across));
    CALL(cudaMemcpy3D(&out));
    show_digest("box", host, 768);
#define WITH(base, ...) (p = base, __VA_ARGS__, &p)
    CALL(cudaMemcpy3D(WITH(out, p.dstPos.x = 5)));
    CALL(cudaMemcpy3D(WITH(in, p.srcPos.x = 2)));
    CALL(cudaMemcpy3D(WITH(in, p.dstPos.x = 1)));
    CALL(cudaMemcpy3D(WITH(in, p.dstPos.y = 1)));
    CALL(cudaMemcpy3D(WITH(in, p.dstPos.z = 1)));
    CALL(cudaMemcpy3D(WITH(in, p.srcPtr.pitch = 12)));
    CALL(cudaMemcpy3D(WITH(in, p.srcPtr.ysize = 3)));
    CALL(cudaMemcpy3D(WITH(in, p.dstPtr = p.srcPtr)));
    CALL(cudaMemcpy3D(WITH(in, p.kind = D2H)));
    CALL(cudaMemcpy3D(WITH(in, p.kind = H2H)));
    CALL(cudaMemcpy3D(WITH(across, p.kind = H2D)));
    CALL(cudaMemcpy3D(WITH(across, p.dstArray = new_array({16, 4, 6}, 0, BYTE))));
  }
  cudaMemcpy3DParms rows = {
      nullptr, {}, {source.data(), 16, 4, 1}, new_array({4, 0, 3}, 1), {}, {}, {4, 1, 3}, H2D};
  CALL(cudaMemcpy3D(&rows));
  rows.extent.height = 2;
  CALL(cudaMemcpy3D(&rows));
}

cudaResourceDesc of_array(cudaArray_t array) {
  cudaResourceDesc r = {cudaResourceTypeArray};
  r.res.array.array = array;
  return r;
}
cudaResourceDesc linear(void *start, size_t size, cudaChannelFormatDesc format = FLOAT) {
  cudaResourceDesc r = {cudaResourceTypeLinear};
  r.res.linear = {start, format, size};
  return r;
}
cudaResourceDesc pitched(void *start, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc r = {cudaResourceTypePitch2D};
  r.res.pitch2D = {start, FLOAT, width, height, pitch};
  return r;
}
cudaTextureObject_t texture_object;
cudaError_t create(cudaResourceDesc resource, cudaTextureDesc sampling = {},
                   cudaResourceViewDesc *view = nullptr) {
  return cudaCreateTextureObject(&texture_object, &resource, &sampling, view);
}

SWEEP(texture_objects) {
  char *device = zeroed<char>(2 << 20);
  cudaTextureDesc sampling = {};
  cudaResourceDesc resource = of_array(new_array({4, 4}));
  CALL(cudaCreateTextureObject(nullptr, &resource, &sampling, nullptr));
  CALL(cudaCreateTextureObject(&texture_object, nullptr, &sampling, nullptr));
  CALL(cudaCreateTextureObject(&texture_object, &resource, nullptr, nullptr));
  CALL(create(of_array(nullptr)));
  CALL(create({cudaResourceType(4)}));
  CALL(create({cudaResourceTypeMipmappedArray}));
  CALL(create(linear(device, 64)));
  CALL(create(linear(device, 0)));
  CALL(create(linear(device, 6)));
  CALL(create(linear(nullptr, 64)));
  CALL(create(linear(device + 4, 64)));
  CALL(create(linear(device + 32, 64)));
  CALL(create(linear(device + 256, 64)));
  CALL(create(linear(device + 512, 64)));
  CALL(create(linear(device, 4 << 20)));
  CALL(create(linear(device, size_t(1) << 40)));
  CALL(create(linear(device, 64, {8, 8, 8})));
  CALL(create(pitched(device, 8, 4, 32)));
  CALL(create(pitched(device, 9, 4, 32)));
  CALL(create(pitched(device, 8, 4, 48)));
  CALL(create(pitched(device, 0, 4, 32)));
  CALL(create(pitched(device, 8, 0, 32)));
  CALL(create(pitched(device + 32, 8, 4, 32)));
  CALL(create(pitched(device, 8, 65001, 32)));
  CALL(create(pitched(nullptr, 8, 4, 32)));
  for (cudaChannelFormatDesc format :
       {FLOAT, cudaCreateChannelDescHalf(), BYTE, cudaCreateChannelDesc<short>(), INT,
        cudaChannelFormatDesc{8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}})
    for (int mode = 0; mode < 4; mode++) {
      sampling = {}, sampling.filterMode = cudaTextureFilterMode(mode & 1),
      sampling.readMode = cudaTextureReadMode(mode >> 1);
      CALL(create(of_array(new_array({4, 4}, 0, format)), sampling));
      CALL(create(linear(device, 64, format), sampling));
    }
#define SAMPLING(...) (sampling = {}, __VA_ARGS__, sampling)
  CALL(create(resource, SAMPLING(sampling.addressMode[0] = cudaTextureAddressMode(4))));
  CALL(create(resource, SAMPLING(sampling.filterMode = cudaTextureFilterMode(2))));
  CALL(create(resource, SAMPLING(sampling.readMode = cudaTextureReadMode(2))));
  CALL(create(resource, SAMPLING(sampling.sRGB = 1)));
  CALL(create(linear(device, 64), SAMPLING(sampling.normalizedCoords = 1)));
  CALL(create(of_array(new_array({4, 4}, 0, INT)),
              SAMPLING(sampling.mipmapFilterMode = cudaFilterModeLinear)));
  sampling = {{cudaAddressModeWrap, cudaAddressModeBorder, cudaAddressModeMirror},
              cudaFilterModeLinear,
              cudaReadModeElementType,
              0,
              {1, 2, 3, 4},
              1,
              0,
              cudaFilterModeLinear,
              0.5f,
              1,
              2};
  CALL(create(resource, sampling));
  cudaResourceDesc read = {};
  cudaResourceViewDesc view = {};
  CALL(cudaGetTextureObjectResourceDesc(&read, texture_object));
  SHOW(read.resType);
  SHOW(read.res.array.array == resource.res.array.array);
  sampling = {};
  CALL(cudaGetTextureObjectTextureDesc(&sampling, texture_object));
  // The runtime gives no value for the border.
  memset(sampling.borderColor, 0, sizeof sampling.borderColor);
  show_digest("sampling", &sampling, sizeof sampling);
  CALL(cudaGetTextureObjectResourceViewDesc(&view, texture_object));
  CALL(cudaGetTextureObjectResourceDesc(nullptr, texture_object));
  CALL(cudaGetTextureObjectResourceDesc(&read, 0));
  CALL(cudaDestroyTextureObject(texture_object));
  CALL(cudaDestroyTextureObject(0));
  create(pitched(device, 8, 4, 64));
  cudaGetTextureObjectResourceDesc(&read, texture_object);
  SHOW(read.res.pitch2D.width);
  SHOW(read.res.pitch2D.pitchInBytes);
  SHOW(read.res.pitch2D.desc.x);
  for (cudaResourceViewDesc each : {cudaResourceViewDesc{cudaResViewFormatNone, 4, 4},
                                    {cudaResViewFormatFloat1, 4, 4},
                                    {cudaResViewFormatFloat2, 4, 4},
                                    {cudaResViewFormatFloat1, 8, 4},
                                    {cudaResViewFormatFloat1, 4, 4, 0, 0, 1},
                                    {cudaResViewFormatFloat1, 4, 4, 0, 0, 0, 0, 1},
                                    {cudaResViewFormatUnsignedChar4, 4, 4}})
    CALL(create(resource, {}, &each));
  CALL(cudaGetTextureObjectResourceViewDesc(&view, texture_object));
  SHOW(view.format);
  SHOW(view.width);
  CALL(create(linear(device, 64), {}, &view));
}

SWEEP(surface_objects) {
  cudaSurfaceObject_t surface;
  cudaResourceDesc read = {};
  for (cudaResourceDesc resource :
       {of_array(nullptr), linear(zeroed(64), 64), of_array(new_array({4, 4})),
        of_array(new_array({4, 4}, cudaArraySurfaceLoadStore))})
    CALL(cudaCreateSurfaceObject(&surface, &resource));
  CALL(cudaGetSurfaceObjectResourceDesc(&read, surface));
  SHOW(read.resType);
  describe(read.res.array.array);
  CALL(cudaCreateSurfaceObject(nullptr, &read));
  CALL(cudaCreateSurfaceObject(&surface, nullptr));
  CALL(cudaGetSurfaceObjectResourceDesc(&read, 0));
  CALL(cudaDestroySurfaceObject(surface));
  CALL(cudaDestroySurfaceObject(0));
}

// CHECK: formats: 20 20 20 20 20 20 20 20 0 0 20 0 0 0 20 0 0 0 20 0 20 20 20 20
// CHECK-NEXT: formats: 20 20 20 20 20 20 20 20 0 0 20 0 0 0 20 0 0 0 20 0 20 20 20 20
// CHECK-NEXT: formats: 20 20 20 20 20 20 20 20 20 20 20 20 0 0 20 0 0 0 20 0 20 20 20
// CHECK-NEXT: formats: 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20
// CHECK-NEXT: formats: 20 20 20 20 20 20 20 0 4x0x0,0,8.0.0.0,5 0 4x0x0,0,16.16.0.0,15
// CHECK-NEXT: formats: 20 1 1 0 16 0 0 400 1 0 400 0 0
// CHECK-NEXT: shapes: 1 1 0 0 1 0 0 0 0 0 0 1 1 1 1 1 0 0 0 0 0 0 1 1 1 1 0 0 1 0 0 0
// CHECK-NEXT: shapes: 0 0 0 1 1 1 1 1 0 0 0 0 0 0 1 1 1 1 1 1 1 1 0 1 1 1 1 1 1 1 1 1
// CHECK-NEXT: shapes: 1 1 0 1 0 1 1 1 1 1 1 0 1 1 1 1 1 1 0 1 1 1 1 1 1 1 1 1 1 1 1 1
// CHECK-NEXT: shapes: 1 1 1 0 1 1 1 1 1 1 0 1 1 1 0 0 1 0 0 0 0 0 0 1 0 0 0 1 0 1 0 1
// CHECK-NEXT: shapes: 0 1 0 1 0 1 1 1 0 1 0 1 0 1 1 1 0 1 0 1 1 1 5x0x0,0,32.0.0.0,2
// CHECK-NEXT: shapes: 5x1x0,2,32.0.0.0,2 5x0x3,1,32.0.0.0,2 5x5x12,5,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 0 9x0x0,0,32.0.0.0,2 0 4x0x0,0,32.0.0.0,2 0 2x0x0,0,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 1x0x0,0,32.0.0.0,2 1 0 0 0 9x3x0,0,32.0.0.0,2 0 4x1x0,0,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 2x1x0,0,32.0.0.0,2 1 1 0 0 0 2x3x9,0,32.0.0.0,2 0 1x1x4,0,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 1x1x2,0,32.0.0.0,2 0 1x1x1,0,32.0.0.0,2 1 0 0 0 4x4x9,1,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 2x2x9,1,32.0.0.0,2 0 1x1x9,1,32.0.0.0,2 1 1 0 0 0 4x4x6,4,32.0.0.0,2
// CHECK-NEXT: mipmaps: 0 2x2x6,4,32.0.0.0,2 1 1 1 0 0 0 4x4x0,0,32.0.0.0,2 1 1 1 1 0
// CHECK-NEXT: mipmaps: 1 1 400 1 0
// CHECK-NEXT: planes: 0 0 0 df5c00c5 df5c00c5 0 0 0 f8acc8a5 aeb32625 1 1 1 f8acc8a5 aeb32625
// CHECK-NEXT: planes: 1 1 1 f8acc8a5 aeb32625 12 12 0 f8acc8a5 e310e545 1 1 0 f8acc8a5
// CHECK-NEXT: planes: e310e545 0 0 0 ff324be9 e310e545 0 0 0 bb36874d c7b431ad 0 0 0
// CHECK-NEXT: planes: bb36874d c7b431ad 0 0 0 bb36874d c7b431ad 43bfd3c5 21 21 21 21
// CHECK-NEXT: planes: 21 21 0 21 21 0 21 21 21 0 21 21 0 21 0 0 0 0 0 0 0 1 400 1 0 0
// CHECK-NEXT: planes: 0 0 0 88f43fc5 88f43fc5 0 0 0 0 88f43fc5 88f43fc5 0 0 0 0 88f43fc5
// CHECK-NEXT: planes: 88f43fc5 0 0 0 0 88f43fc5 88f43fc5 1 1 1 1
// CHECK-NEXT: boxes: 0 0 0 0 d1245aa9 1 1 1 1 1 1 12 1 1 0 1 1 0 0 0 0 d1245aa9 1 1 1
// CHECK-NEXT: boxes: 1 1 1 12 1 1 0 1 1 0 0 0 0 d1245aa9 1 1 1 1 1 1 12 1 1 0 1 1 0 12
// CHECK-NEXT: texture_objects: 1 1 400 400 1 400 0 0 0 1 1 1 1 0 0 1 20 0 0 1 0 0 1 1
// CHECK-NEXT: texture_objects: 1 0 0 0 0 27 27 27 27 0 0 0 0 27 27 27 27 0 0 26 26 0
// CHECK-NEXT: texture_objects: 0 0 0 0 0 26 26 0 0 0 0 0 0 26 26 27 27 26 26 27 27 27
// CHECK-NEXT: texture_objects: 27 0 1 0 1 1 1 0 0 0 0 0 0 0 1 0 49f99c35 0 1 1 0 0 8
// CHECK-NEXT: texture_objects: 64 32 1 0 1 1 1 1 0 0 3 4 0
// CHECK-NEXT: surface_objects: 400 1 0 0 0 0 4x4x0,2,32.0.0.0,2 1 1 1 0 0
