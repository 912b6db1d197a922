// The fragments of `nvcuda::wmma` in every shape, type and layout: which elements each lane
// holds, and what a product is. Its thousands of accesses would be slow to compile with every check.
// RUN: %warplit run --checks=bounds -arch=sm_90 %s | diff %S/Inputs/recorded/wmma.txt -
#include <initializer_list>
#include <mma.h>

#include "Inputs/matrices.cuh"

using namespace nvcuda::wmma;
using experimental::precision::b1;
using experimental::precision::s4;
using experimental::precision::u4;
using precision::tf32;
using f16 = __half;
using bf16 = __nv_bfloat16;

// The bytes of a matrix, between its rows or columns, and of the largest fragment.
constexpr int SIZE = 32 * 160, PITCH = 160, HELD = 32;

struct Matrices {
  char *a, *b, *c, *d, *held[3];
};

template <class T> constexpr int BITS = 8 * sizeof(T);
template <> constexpr int BITS<tf32> = 32;
template <> constexpr int BITS<s4> = 4;
template <> constexpr int BITS<u4> = 4;
template <> constexpr int BITS<b1> = 1;

enum Variant { PLAIN, SATURATING, XOR, AND };

template <class Fragment> __device__ void keep(char *all, const Fragment &fragment) {
  memcpy(all + (blockIdx.x * 32 + threadIdx.x) * HELD, fragment.x, sizeof fragment.x);
}

template <int M, int N, int K, class T, class LayoutA, class LayoutB, class C, class D, Variant variant>
__device__ __noinline__ void multiply(const Matrices &all, layout_t layout) {
  fragment<matrix_a, M, N, K, T, LayoutA> a;
  fragment<matrix_b, M, N, K, T, LayoutB> b;
  fragment<accumulator, M, N, K, C> c;
  fragment<accumulator, M, N, K, D> d;
  using Stored = typename decltype(a)::storage_element_type;
  int offset = blockIdx.x * SIZE;
  load_matrix_sync(a, (const Stored *)(all.a + offset), 8 * PITCH / BITS<T>);
  load_matrix_sync(b, (const Stored *)(all.b + offset), 8 * PITCH / BITS<T>);
  load_matrix_sync(c, (const C *)(all.c + offset), PITCH / sizeof(C), layout);
  keep(all.held[0], a), keep(all.held[1], b), keep(all.held[2], c);
  if constexpr (variant == XOR)
    bmma_sync(d, a, b, c, experimental::bmmaBitOpXOR);
  else if constexpr (variant == AND)
    bmma_sync(d, a, b, c, experimental::bmmaBitOpAND);
  else if constexpr (variant == SATURATING)
    mma_sync(d, a, b, c, true);
  else
    mma_sync(d, a, b, c);
  store_matrix_sync((D *)(all.d + offset), d, PITCH / sizeof(D), layout);
}

struct Row {
  const char *name;
  Element factor, sum;
};
Row rows[64];
int size;

constexpr Element E_s8 = E_integer, E_u8 = E_integer, E_s4 = E_integer, E_u4 = E_integer,
                  E_b1 = E_integer, E_s32 = E_integer;

#ifdef __CUDA_ARCH__
#define ROW(M, N, K, T, A, B, layout, C, D, variant)                                               \
  if (wanted == number++) multiply<M, N, K, T, A##_major, B##_major, C, D, variant>(all, mem_##layout##_major);
#else
#define ROW(M, N, K, T, A, B, layout, C, D, variant)                                               \
  rows[size++] = {"m" #M "n" #N "k" #K " " #T " " #A "." #B "." #layout " " #C " " #D " " #variant, E_##T, E_##C};
#endif
#define LAYOUTS(M, N, K, T, C) ROW(M, N, K, T, row, col, row, C, C, PLAIN) ROW(M, N, K, T, col, row, col, C, C, PLAIN)
#define SHAPE(M, N)                                                                                \
  LAYOUTS(M, N, 16, f16, f16) LAYOUTS(M, N, 16, f16, f32) LAYOUTS(M, N, 16, bf16, f32)             \
  LAYOUTS(M, N, 16, s8, s32) ROW(M, N, 16, u8, row, row, row, s32, s32, SATURATING)

// On the device it runs the row `wanted`, and on the host it lists them all.
__host__ __device__ void list(int wanted, const Matrices &all) {
  [[maybe_unused]] int number = 0;
  SHAPE(16, 16) SHAPE(32, 8) SHAPE(8, 32) LAYOUTS(16, 16, 8, tf32, f32) LAYOUTS(8, 8, 4, f64, f64)
  ROW(16, 16, 16, f16, row, row, row, f16, f32, PLAIN) ROW(16, 16, 16, f16, col, col, row, f32, f16, PLAIN)
  ROW(8, 8, 32, s4, row, col, row, s32, s32, PLAIN) ROW(8, 8, 32, u4, row, col, col, s32, s32, SATURATING)
  ROW(8, 8, 128, b1, row, col, row, s32, s32, XOR) ROW(8, 8, 128, b1, row, col, col, s32, s32, AND)
}

__global__ void run(int row, Matrices all) { list(row, all); }

int main(int argc, char **argv) {
  wanted = argc > 1 ? argv[1] : nullptr;
  auto matrix = [] { return managed<char>(TRIALS * SIZE); };
  Matrices all{matrix(), matrix(), matrix(), matrix(), {matrix(), matrix(), matrix()}};
  list(0, all);
  for (int at = 0; at < size; ++at) {
    const Row &row = rows[at];
    fill(all.a, SIZE, row.factor, row.factor.format, false, 1);
    fill(all.b, SIZE, row.factor, row.factor.format, false, 2);
    fill(all.c, SIZE, row.sum, row.factor.format, true, 3);
    for (char *result : {all.d, all.held[0], all.held[1], all.held[2]}) memset(result, 0, TRIALS * SIZE);
    run<<<TRIALS, 32>>>(at, all);
    finish();
    report(row.name, {{'a', all.a, SIZE}, {'b', all.b, SIZE}, {'c', all.c, SIZE}, {'d', all.d, SIZE}});
    for (int which = 0; which < 3; ++which) {
      char name[80];
      snprintf(name, sizeof name, "%s, fragment %c", row.name, 'a' + which);
      report(name, {{'x', all.held[which], 32 * HELD}});
    }
  }
}
