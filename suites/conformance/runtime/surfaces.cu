// Reads and writes of surfaces of each shape, inside their bounds and outside.
#include "Inputs/sweep.cuh"

enum Shape { Row, Plane, Box, Rows, Planes, Cube, Cubes };
const struct {
  cudaExtent extent;
  unsigned flags;
} SHAPES[] = {{{5}},
              {{5, 3}},
              {{5, 3, 2}},
              {{5, 0, 3}, cudaArrayLayered},
              {{5, 3, 2}, cudaArrayLayered},
              {{3, 3, 6}, cudaArrayCubemap},
              {{3, 3, 12}, cudaArrayCubemap | cudaArrayLayered}};

template <class T, cudaSurfaceBoundaryMode mode>
__device__ T read(cudaSurfaceObject_t s, Shape shape, int x, int y, int z) {
  switch (shape) {
  case Row:
    return surf1Dread<T>(s, x, mode);
  case Plane:
    return surf2Dread<T>(s, x, y, mode);
  case Box:
    return surf3Dread<T>(s, x, y, z, mode);
  case Rows:
    return surf1DLayeredread<T>(s, x, z, mode);
  case Planes:
    return surf2DLayeredread<T>(s, x, y, z, mode);
  case Cube:
    return surfCubemapread<T>(s, x, y, z, mode);
  default:
    return surfCubemapLayeredread<T>(s, x, y, z, mode);
  }
}

template <class T, cudaSurfaceBoundaryMode mode>
__device__ void write(T value, cudaSurfaceObject_t s, Shape shape, int x, int y, int z) {
  switch (shape) {
  case Row:
    return surf1Dwrite(value, s, x, mode);
  case Plane:
    return surf2Dwrite(value, s, x, y, mode);
  case Box:
    return surf3Dwrite(value, s, x, y, z, mode);
  case Rows:
    return surf1DLayeredwrite(value, s, x, z, mode);
  case Planes:
    return surf2DLayeredwrite(value, s, x, y, z, mode);
  case Cube:
    return surfCubemapwrite(value, s, x, y, z, mode);
  default:
    return surfCubemapLayeredwrite(value, s, x, y, z, mode);
  }
}

// One thread reads each place, and then writes there what it read at the place before.
template <class T, cudaSurfaceBoundaryMode mode>
__global__ void visit(cudaSurfaceObject_t s, Shape shape, T *results) {
  const int xs[] = {-1, 0, 1, 2, 4, 5, 20}, ys[] = {-1, 0, 2, 3}, zs[] = {-1, 0, 1, 2, 7, 12};
  bool inside = mode == cudaBoundaryModeTrap;
  for (int pass = 0; pass < 2; pass++)
    for (int at = 0; at < 168; at++) {
      int x = inside ? at % 2 : xs[at % 7], y = inside ? at % 3 : ys[at / 7 % 4],
          z = inside ? at / 6 % 2 : zs[at / 28];
      if (pass)
        write<T, mode>(results[(at + 59) % 168], s, shape, x * int(sizeof(T)), y, z);
      else
        results[at] = read<T, mode>(s, shape, x * int(sizeof(T)), y, z);
    }
}

template <class T, cudaSurfaceBoundaryMode mode, class Element = T> void sweep_shapes() {
  for (int shape = Row; shape <= Cubes; shape++) {
    cudaExtent extent = SHAPES[shape].extent;
    auto format = cudaCreateChannelDesc<Element>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, extent,
                      SHAPES[shape].flags | cudaArraySurfaceLoadStore);
    extent.height += !extent.height, extent.depth += !extent.depth;
    auto bytes = pattern(extent.width * extent.height * extent.depth * sizeof(Element));
    cudaPitchedPtr host = {bytes.data(), extent.width * sizeof(Element), extent.width,
                           extent.height};
    cudaMemcpy3DParms in = {nullptr, {}, host, resource.res.array.array, {}, {}, extent, H2D},
                      out = {resource.res.array.array, {}, {}, nullptr, {}, host, extent, D2H};
    cudaMemcpy3D(&in);
    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &resource);
    T *results = zeroed<T>(168);
    visit<T, mode><<<1, 1>>>(surface, Shape(shape), results);
    show_memory("read", results, 168 * sizeof(T));
    cudaMemcpy3D(&out);
    show_digest("written", bytes.data(), bytes.size());
  }
}

SWEEP(inside) {
  sweep_shapes<int, cudaBoundaryModeTrap>();
  sweep_shapes<char2, cudaBoundaryModeTrap>();
}
SWEEP(zero) {
  sweep_shapes<unsigned char, cudaBoundaryModeZero>();
  sweep_shapes<float4, cudaBoundaryModeZero>();
}
SWEEP(clamp) {
  sweep_shapes<short, cudaBoundaryModeClamp>();
  sweep_shapes<ushort4, cudaBoundaryModeClamp>();
}
SWEEP(other_sizes) {
  sweep_shapes<unsigned char, cudaBoundaryModeZero, int>();
  sweep_shapes<short, cudaBoundaryModeClamp, int2>();
  sweep_shapes<unsigned long long, cudaBoundaryModeZero, int>();
  sweep_shapes<ushort4, cudaBoundaryModeClamp, int>();
}

// CHECK: inside: 3cf15445 d7bd3bfd 8c41d5c5 e1d984cd c6de9cc5 b13affb5 23f17d85 bdf8eb4d
// CHECK-NEXT: inside: c6de9cc5 b13affb5 1c6a3d05 fb4d1435 1c6a3d05 7b8dfdc2 1dd7f465
// CHECK-NEXT: inside: 4c111248 c579fe35 00d65560 1ef6937d 392b3e19 31ab58fd 92aefa94
// CHECK-NEXT: inside: 1ef6937d 392b3e19 87ba08cd bd9cf5d1 87ba08cd 92059219
// CHECK-NEXT: zero: 29f4a1fd 94b1a88e b50316a9 4d32152b c71c8091 679ae5c8 89ffe6c1 d7d51c2b
// CHECK-NEXT: zero: c71c8091 679ae5c8 23f08db1 99740eba 60a32795 e74e2171 7a51bfc5 3a019005
// CHECK-NEXT: zero: 69a8f6c5 e3eecb85 92d371c2 bb36e0f5 5c978bc5 dcd71405 92d371c2 bb36e0f5
// CHECK-NEXT: zero: e7b1bcd2 5a387e66 2ee14fb2 70faf3dd
// CHECK-NEXT: clamp: 6b5ce255 1828c670 0e16f2e5 52ff320c b4ae7265 e7861fcd 4318897d 0080bdb8
// CHECK-NEXT: clamp: 0f705605 e7861fcd 90e54915 7f2cdaa1 f9e49185 3b3afd41 48d62ac5 a991fcb5
// CHECK-NEXT: clamp: d74113c5 412cbb35 8ad122c5 a59c7285 9cf08145 ced44db5 3be68605 a59c7285
// CHECK-NEXT: clamp: 1c0dab45 7eb1b81a 8f0ed905 cd34f39d
// CHECK-NEXT: other_sizes: 6837c21d d9269e28 d1198331 7b4fd6b2 ae658dd1 5fd81805 86824479
// CHECK-NEXT: other_sizes: e639622f ae658dd1 5fd81805 236c3eaf e6e50456 41a4b647 dbcb2643
// CHECK-NEXT: other_sizes: 4b31d335 586b5cd1 fdef8315 9206c55d 5fdc7695 b37ebcd5 bbf36305
// CHECK-NEXT: other_sizes: 6212bca9 a7724545 b37ebcd5 34e4c0ed 7f7221e2 40c3239d 9c2813b1
// CHECK-NEXT: other_sizes: 8c9078c5 7d34ee3d e3034945 c99288ad 6e6f8145 5b198035 ab952ec5
// CHECK-NEXT: other_sizes: 540c2bad 6e6f8145 5b198035 05a34065 e4fb2ab5 19160835 f01d4152
// CHECK-NEXT: other_sizes: 8ac9d9c5 85bc017d d605e2c5 f900812d 199cd6c5 d84ec6d5 ed8f15c5
// CHECK-NEXT: other_sizes: 51727b6d 3ac819c5 d84ec6d5 853c8205 90784ed5 10826465 4afd3b7a
