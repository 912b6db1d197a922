// Fetches from textures of each shape and format, with each way of addressing and filtering.
#include "Inputs/sweep.cuh"

enum Fetch {
  Index,
  Row,
  Plane,
  Box,
  Rows,
  Planes,
  Cube,
  Cubes,
  Gather,
  RowLevel,
  PlaneLevel,
  BoxLevel,
  PlanesLevel,
  CubeLevel,
  RowGradient,
  PlaneGradient,
  Offset,
  Sizes
};
const int COUNT = 256;
struct Point {
  float x, y, z, level;
  int layer;
};

__global__ void sample_beside(cudaTextureObject_t t, const Point *points, float4 *results) {
  float4 texel;
  asm volatile("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {-2, 3};"
               : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w)
               : "l"(t), "f"(points[threadIdx.x].x), "f"(points[threadIdx.x].y));
  results[threadIdx.x] = texel;
}

__global__ void measure(cudaTextureObject_t t, uint4 *results) {
  uint4 sizes = {};
  asm volatile("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];"
               : "=r"(sizes.x), "=r"(sizes.y), "=r"(sizes.z)
               : "l"(t));
  results[threadIdx.x] = sizes;
}

template <class T>
__global__ void sample(cudaTextureObject_t t, Fetch fetch, const Point *points, T *results) {
  auto [x, y, z, level, layer] = points[threadIdx.x];
  T &result = results[threadIdx.x];
  switch (fetch) {
  case Index:
    result = tex1Dfetch<T>(t, int(x));
    break;
  case Row:
    result = tex1D<T>(t, x);
    break;
  case Plane:
    result = tex2D<T>(t, x, y);
    break;
  case Box:
    result = tex3D<T>(t, x, y, z);
    break;
  case Rows:
    result = tex1DLayered<T>(t, x, layer);
    break;
  case Planes:
    result = tex2DLayered<T>(t, x, y, layer);
    break;
  case Cube:
    result = texCubemap<T>(t, x, y, z);
    break;
  case Cubes:
    result = texCubemapLayered<T>(t, x, y, z, layer);
    break;
  case Gather:
    result = tex2Dgather<T>(t, x, y, layer & 3);
    break;
  case RowLevel:
    result = tex1DLod<T>(t, x, level);
    break;
  case PlaneLevel:
    result = tex2DLod<T>(t, x, y, level);
    break;
  case BoxLevel:
    result = tex3DLod<T>(t, x, y, z, level);
    break;
  case PlanesLevel:
    result = tex2DLayeredLod<T>(t, x, y, layer, level);
    break;
  case CubeLevel:
    result = texCubemapLod<T>(t, x, y, z, level);
    break;
  case RowGradient:
    result = tex1DGrad<T>(t, x, float(1 << (layer & 3)) / 8, 0);
    break;
  case PlaneGradient:
    result = tex2DGrad<T>(t, x, y, {float(1 << (layer & 3)) / 8, 0}, {0, 0.125f});
    break;
  }
}

uint32_t seed;
uint32_t random_bits() { return (seed = seed * 1664525 + 1013904223) >> 8; }

// Floats are small whole numbers, whose weighted sums are exact.
std::vector<unsigned char> texels(cudaChannelFormatDesc format, size_t count) {
  std::vector<unsigned char> bytes(count * (format.x + format.y + format.z + format.w) / 8);
  for (auto &byte : bytes)
    byte = random_bits() >> 8;
  for (size_t at = 0; format.f == cudaChannelFormatKindFloat && at < bytes.size();
       at += format.x / 8) {
    float single = int(random_bits() % 200) - 100;
    uint16_t half = 0x4400 + random_bits() % 16 * 0x40;
    memcpy(&bytes[at], format.x == 32 ? (void *)&single : &half, format.x / 8);
  }
  return bytes;
}

struct Texture {
  Fetch fetch;
  cudaExtent extent;
  unsigned flags = 0, levels = 0;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaTextureDesc sampling = {{}, {}, {}, 0, {3, 5, 7, 9}, 0, 0, {}, 0, 0, 9};
  bool is_linear = false;
  cudaResourceViewDesc *view = nullptr;

  size_t element() const { return (format.x + format.y + format.z + format.w) / 8; }

  void fill(cudaArray_t array) const {
    cudaExtent size;
    cudaArrayGetInfo(nullptr, &size, nullptr, array);
    size.height += !size.height, size.depth += !size.depth;
    auto bytes = texels(format, size.width * size.height * size.depth);
    cudaMemcpy3DParms copy = {
        nullptr, {}, {bytes.data(), size.width * element(), size.width, size.height}, array, {}, {},
        size,    H2D};
    cudaMemcpy3D(&copy);
  }

  cudaResourceDesc resource() const {
    cudaResourceDesc made = {};
    if (is_linear) {
      auto bytes = texels(format, 1024 / element());
      char *device = zeroed<char>(1024);
      cudaMemcpy(device, bytes.data(), 1024, H2D);
      made.resType = extent.height ? cudaResourceTypePitch2D : cudaResourceTypeLinear;
      made.res.pitch2D = {device, format, extent.width * (extent.height ? 1 : element()),
                          extent.height, extent.height ? 128u : 0u};
    } else if (levels) {
      made.resType = cudaResourceTypeMipmappedArray;
      cudaMallocMipmappedArray(&made.res.mipmap.mipmap, &format, extent, levels, flags);
      cudaArray_t array;
      for (unsigned level = 0; level < levels; level++)
        cudaGetMipmappedArrayLevel(&array, made.res.mipmap.mipmap, level), fill(array);
    } else {
      cudaMalloc3DArray(&made.res.array.array, &format, extent, flags);
      fill(made.res.array.array);
    }
    return made;
  }

  // Points lie inside and outside, and half of them are on the edges or the centres of texels.
  template <class T = float4> void show() const {
    seed = 1;
    cudaResourceDesc made = resource();
    cudaTextureObject_t object;
    if (cudaCreateTextureObject(&object, &made, &sampling, view))
      return ::show("code", cudaGetLastError());
    static Point *points = zeroed<Point>(COUNT);
    static float4 *results = zeroed<float4>(COUNT);
    Point list[COUNT];
    for (int at = 0; at < COUNT; at++) {
      auto pick = [&](float size) {
        float unit = at % 2 ? int(random_bits() % 49 - 16) / 16.0f
                            : int(random_bits() % 30000 - 10000) / 9973.0f;
        return flags & cudaArrayCubemap    ? unit - 0.53125f
               : sampling.normalizedCoords ? unit
                                           : unit * size;
      };
      list[at] = {pick(extent.width), pick(extent.height), pick(extent.depth),
                  int(random_bits() % 40 - 4) / 8.0f, int(random_bits() % 5) - 1};
    }
    cudaMemcpy(points, list, sizeof list, H2D);
    if (fetch == Offset)
      sample_beside<<<1, COUNT>>>(object, points, results);
    else if (fetch == Sizes)
      measure<<<1, COUNT>>>(object, (uint4 *)results);
    else
      sample<<<1, COUNT>>>(object, fetch, points, (T *)results);
    if (cudaError_t code = cudaDeviceSynchronize())
      return ::show("fault", code);
    show_memory("fetched", results, COUNT * sizeof(T));
    cudaDestroyTextureObject(object);
  }

  void address_by(int mode) {
    for (auto &each : sampling.addressMode)
      each = cudaTextureAddressMode(mode);
  }
};

void sweep_addressing(Texture texture, int filters = 2) {
  for (int filter = 0; filter < filters; filter++)
    for (int normalized : {0, 1})
      for (int mode : {0, 1, 2, 3}) {
        texture.sampling.filterMode = cudaTextureFilterMode(filter),
        texture.sampling.normalizedCoords = normalized, texture.address_by(mode);
        texture.show();
      }
}

SWEEP(rows) { sweep_addressing({Row, {7}}); }
SWEEP(planes) { sweep_addressing({Plane, {8, 5}}); }
SWEEP(boxes) { sweep_addressing({Box, {4, 3, 5}}); }
SWEEP(layers) {
  sweep_addressing({Rows, {6, 0, 3}, cudaArrayLayered});
  sweep_addressing({Planes, {4, 3, 2}, cudaArrayLayered});
}
SWEEP(gather) {
  sweep_addressing({Gather, {6, 4}, cudaArrayTextureGather, 0, cudaCreateChannelDesc<float4>()}, 1);
}

SWEEP(linear_memory) {
  Texture texture = {Plane, {6, 5}};
  texture.is_linear = true;
  sweep_addressing(texture);
  texture.fetch = Index, texture.extent = {20};
  for (int mode : {1, 3})
    texture.address_by(mode), texture.show();
  texture.format = cudaCreateChannelDesc<short2>(), texture.show<int4>();
  texture.sampling.readMode = cudaReadModeNormalizedFloat, texture.show();
}

SWEEP(cubemaps) {
  for (Texture texture : {Texture{Cube, {4, 4, 6}, cudaArrayCubemap},
                          {Cubes, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered}})
    // The nearest texel is not wrapped: on a cube's edge, that depends on an approximate division.
    for (auto [filter, mode] : {std::pair{0, 1}, {1, 0}, {1, 1}}) {
      texture.sampling.normalizedCoords = 1;
      texture.sampling.filterMode = cudaTextureFilterMode(filter);
      texture.address_by(mode);
      texture.show();
    }
}

SWEEP(formats) {
  for (int kind : {0, 1, 2})
    for (int bits : {8, 16, 32})
      for (int channels : {1, 2, 4}) {
        if (kind == 2 && bits == 8)
          continue;
        Texture texture = {Plane,
                           {8, 8},
                           0,
                           0,
                           {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                            channels > 2 ? bits : 0, cudaChannelFormatKind(kind)}};
        texture.address_by(cudaAddressModeClamp);
        kind == 2 ? texture.show() : kind ? texture.show<uint4>() : texture.show<int4>();
        if (bits == 32)
          continue;
        texture.sampling.readMode =
            kind == 2 ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
        if (kind != 2)
          texture.show();
        texture.sampling.filterMode = cudaFilterModeLinear, texture.show();
      }
}

SWEEP(mipmaps) {
  for (Texture texture : {Texture{RowLevel, {8}, 0, 4},
                          {PlaneLevel, {8, 4}, 0, 3},
                          {BoxLevel, {4, 4, 4}, 0, 3},
                          {PlanesLevel, {4, 4, 2}, cudaArrayLayered, 3},
                          {CubeLevel, {4, 4, 6}, cudaArrayCubemap, 2},
                          {Plane, {8, 8}, 0, 3},
                          {RowGradient, {8}, 0, 4},
                          {PlaneGradient, {8, 8}, 0, 4}}) {
    texture.sampling.normalizedCoords = 1, texture.address_by(cudaAddressModeClamp);
    texture.show();
    texture.sampling.mipmapFilterMode = cudaFilterModeLinear, texture.show();
    texture.sampling.filterMode = cudaFilterModeLinear, texture.show();
    texture.sampling.mipmapLevelBias = 0.5f, texture.sampling.minMipmapLevelClamp = 0.25f,
    texture.sampling.maxMipmapLevelClamp = 1.5f, texture.show();
  }
}

SWEEP(views) {
  cudaResourceViewDesc view = {cudaResViewFormatUnsignedChar4, 4, 4};
  Texture texture = {Plane, {4, 4}, 0, 0, cudaCreateChannelDesc<unsigned>()};
  texture.view = &view, texture.address_by(cudaAddressModeClamp), texture.show<uint4>();
  view = {cudaResViewFormatFloat1, 8, 8, 0, 1, 2}, texture = {PlaneLevel, {8, 8}, 0, 4},
  texture.view = &view, texture.sampling.normalizedCoords = 1, texture.show();
  view = {cudaResViewFormatFloat1, 4, 4, 4, 0, 0, 1, 2},
  texture = {Planes, {4, 4, 4}, cudaArrayLayered}, texture.view = &view, texture.show();
}

// CHECK: rows: 70704fff 70704fff 70704fff 0cc1ea4f 4d574fa3 70704fff cfac5e36 0cc1ea4f
// CHECK-NEXT: rows: a390b289 a390b289 a390b289 218bfbc5 ef3dfc9d a390b289 5ba21fab 218bfbc5
// CHECK-NEXT: planes: 1aa8d7f5 1aa8d7f5 1aa8d7f5 f1cfaabc b41a62bf 1aa8d7f5 0e9867d6 f1cfaabc
// CHECK-NEXT: planes: c9809e4f c9809e4f c9809e4f 111856e8 c46e724e c9809e4f 8eefa119
// CHECK-NEXT: planes: 111856e8
// CHECK-NEXT: boxes: 1073e866 1073e866 1073e866 d9eb1ba3 1d459a30 1073e866 a4f52533 d9eb1ba3
// CHECK-NEXT: boxes: 1a96b85b 1a96b85b 1a96b85b ca505e52 37bc31f1 1a96b85b a3c1eb7b ca505e52
// CHECK-NEXT: layers: c8205a73 c8205a73 c8205a73 207beed3 a6553689 c8205a73 9e36f5a5 207beed3
// CHECK-NEXT: layers: 4fadd200 4fadd200 4fadd200 fd4b3ffa b77af87a 4fadd200 e4806c9b
// CHECK-NEXT: layers: fd4b3ffa 1539fadd 1539fadd 1539fadd 9c68b67e f2f694d2 1539fadd
// CHECK-NEXT: layers: 330035e2 9c68b67e 460b44de 460b44de 460b44de cdd83af3 5d99c795
// CHECK-NEXT: layers: 460b44de bbf069f3 cdd83af3
// CHECK-NEXT: gather: cb3ece5a cb3ece5a cb3ece5a eb364473 230a5187 cb3ece5a fc172bdb eb364473
// CHECK-NEXT: linear_memory: f80180fa f80180fa f80180fa 611a55d1 5261b8f7 f80180fa f45a05c3
// CHECK-NEXT: linear_memory: 611a55d1 900f4f89 900f4f89 900f4f89 437fa7e8 342250df 900f4f89
// CHECK-NEXT: linear_memory: 151346be 437fa7e8 4e5f3982 4e5f3982 f7f98845 f273cccd
// CHECK-NEXT: cubemaps: 612b32ef 7d8849e2 4587e543 be2cbce8 d872935a 2d5402bb
// CHECK-NEXT: formats: ba53963b 5976f240 40b857d3 22c4ebf4 e68db979 d386d571 1a075b7c
// CHECK-NEXT: formats: e500ec7a 55d511bb da7b44fb e4960c74 e6a514ee cb41116d 6febf07a
// CHECK-NEXT: formats: f2059d71 72db093f 02942794 a3228613 59cd50c3 a12dbeb9 479f5bb8
// CHECK-NEXT: formats: aceb5ae3 10eccffb 89caa646 d9e3623f b5ae4d5b 7f546f61 9d304957
// CHECK-NEXT: formats: 971ac5cc 00727c10 c88e5957 4d920fb7 34130221 9b1eb00b a5f9c343
// CHECK-NEXT: formats: 3235b1ec 89457631 4f50992e 971c73e8 59cd50c3 a12dbeb9 479f5bb8
// CHECK-NEXT: formats: c21f7905 daba23b7 d08fccc5 67ab8ccb e2ae4e05 9a26a1e5 819e8ad6
// CHECK-NEXT: formats: bc7e0848 b7a426ba
// CHECK-NEXT: mipmaps: 74ca89fc e5ccd55e 517aa4dc 282ed712 e55e9923 d79d7801 c0eb28f5
// CHECK-NEXT: mipmaps: c8bb046e d5619b89 b8551adb 6525e264 83c1570c f42120db 59406a16
// CHECK-NEXT: mipmaps: adef925a f9a819ee 080fde2d 037019b4 5129cdb1 2b40ca3e 626db503
// CHECK-NEXT: mipmaps: 626db503 661ad0ca 698547a4 d79e4ad6 d79e4ad6 7655d1b9 f55d4b1d
// CHECK-NEXT: mipmaps: 0e23d4ca 0e23d4ca 6e1288db efc10f25
// CHECK-NEXT: views: ac25f635 b3399a9f 6f5f26ac
