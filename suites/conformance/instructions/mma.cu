// `mma.sync` in every shape and type, and the instructions that move its matrices.
#include "Inputs/matrices.cuh"

// What a lane has of each matrix.
union Fragment {
  u32 r[16];
  u64 l[8];
};

// The registers of each fragment have fixed numbers, of which an instruction uses the first few.
#define D1 "{%0}"
#define D2 "{%0, %1}"
#define D4 "{%0, %1, %2, %3}"
#define D8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define A1 "{%8}"
#define A2 "{%8, %9}"
#define A4 "{%8, %9, %10, %11}"
#define A8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define B1 "{%16}"
#define B2 "{%16, %17}"
#define B4 "{%16, %17, %18, %19}"
#define FOUR(constraint, x, n) constraint(x[n]), constraint(x[n + 1]), constraint(x[n + 2]), constraint(x[n + 3])
#define EIGHT(constraint, x) FOUR(constraint, x, 0), FOUR(constraint, x, 4)

#define MULTIPLY(opcode, w, EA, EB, EC, na, nb, nc, nd)                                            \
  ROW(opcode, E_##EA, E_##EB, E_##EC,                                                              \
      asm volatile("mma.sync.aligned." opcode " " D##nd ", " A##na ", " B##nb ", " D##nc ";"       \
                   : EIGHT("+" #w, d.w) : EIGHT(#w, a.w), FOUR(#w, b.w, 0)))
#define MMA(shape, types, EA, EB, EC, na, nb, nc) MULTIPLY(shape ".row.col." types, r, EA, EB, EC, na, nb, nc, nc)
#define HALVES(shape, na, nb)                                                                      \
  MMA(shape, "f16.f16.f16.f16", f16, f16, f16, na, nb, 2) MMA(shape, "f32.f16.f16.f32", f16, f16, f32, na, nb, 4) \
  MMA(shape, "f32.bf16.bf16.f32", bf16, bf16, f32, na, nb, 4)
#define QUARTERS(layouts)                                                                          \
  MULTIPLY("m8n8k4." layouts ".f16.f16.f16.f16", r, f16, f16, f16, 2, 2, 4, 4)                     \
  MULTIPLY("m8n8k4." layouts ".f32.f16.f16.f32", r, f16, f16, f32, 2, 2, 8, 8)
#define BYTES(shape, A, B, na, nb)                                                                 \
  MMA(shape, "f32." #A "." #B ".f32", A, B, f32, na, nb, 4) MMA(shape, "f16." #A "." #B ".f16", A, B, f16, na, nb, 2)
#define DOUBLES(shape, mode, na, nb, nc) MULTIPLY(shape ".row.col" mode ".f64.f64.f64.f64", l, f64, f64, f64, na, nb, nc, nc)
#define WHOLES(shape, types, na, nb, nc) MMA(shape, types, integer, integer, integer, na, nb, nc)
#define INTEGERS(shape, bits, na, nb, nc)                                                          \
  WHOLES(shape, "s32.s" bits ".s" bits ".s32", na, nb, nc) WHOLES(shape, "s32.u" bits ".s" bits ".s32", na, nb, nc) \
  WHOLES(shape, "satfinite.s32.s" bits ".u" bits ".s32", na, nb, nc)                               \
  WHOLES(shape, "satfinite.s32.u" bits ".u" bits ".s32", na, nb, nc)
#define BITS(shape, na, nb, nc)                                                                    \
  WHOLES(shape, "s32.b1.b1.s32.xor.popc", na, nb, nc) WHOLES(shape, "s32.b1.b1.s32.and.popc", na, nb, nc)

// Each lane fills a row of the tile, and names another lane's.
#define WITH_TILE(name, statement)                                                                 \
  ROW(name, E_integer, E_integer, E_integer,                                                       \
      tile[threadIdx.x] = make_uint4(a.r[0], a.r[1], a.r[2], a.r[3]); __syncwarp();                \
      u32 row = __cvta_generic_to_shared(tile + (threadIdx.x * 5 + 3) % 32); statement; __syncwarp(); \
      memcpy(d.r + 4, tile + threadIdx.x, 16); __syncwarp())
#define MOVES(n, trans)                                                                            \
  WITH_TILE("ldmatrix.x" #n trans,                                                                 \
            asm volatile("ldmatrix.sync.aligned.m8n8.x" #n trans ".shared.b16 " D##n ", [%4];"     \
                         : FOUR("+r", d.r, 0) : "r"(row) : "memory"))                              \
  WITH_TILE("stmatrix.x" #n trans,                                                                 \
            asm volatile("stmatrix.sync.aligned.m8n8.x" #n trans ".shared.b16 [%4], " D##n ";"     \
                         : : FOUR("r", d.r, 0), "r"(row) : "memory"))

struct Row {
  const char *name;
  Element a, b, c;
};
Row rows[128];
int size;

#ifdef __CUDA_ARCH__
#define ROW(name, EA, EB, EC, ...)                                                                 \
  if (wanted == number++) {                                                                        \
    __VA_ARGS__;                                                                                   \
  }
#else
#define ROW(name, EA, EB, EC, ...) rows[size++] = {name, EA, EB, EC};
#endif

// On the device it runs the row `wanted`, and on the host it lists them all.
__host__ __device__ void list(int wanted, const Fragment &a, const Fragment &b, Fragment &d, uint4 *tile) {
  [[maybe_unused]] int number = 0;
  HALVES("m16n8k8", 2, 1) HALVES("m16n8k16", 4, 2)
  QUARTERS("row.col") QUARTERS("col.row")
  MULTIPLY("m8n8k4.row.row.f32.f16.f16.f16", r, f16, f16, f16, 2, 2, 4, 8)
  MMA("m16n8k4", "f32.tf32.tf32.f32", tf32, tf32, f32, 2, 1, 4)
  MMA("m16n8k8", "f32.tf32.tf32.f32", tf32, tf32, f32, 4, 2, 4)
  BYTES("m16n8k32", e4m3, e4m3, 4, 2) BYTES("m16n8k32", e5m2, e4m3, 4, 2) BYTES("m16n8k16", e4m3, e5m2, 2, 1)
  DOUBLES("m8n8k4", "", 1, 1, 2) DOUBLES("m8n8k4", ".rz", 1, 1, 2) DOUBLES("m8n8k4", ".rm", 1, 1, 2)
  DOUBLES("m16n8k4", ".rp", 2, 1, 4) DOUBLES("m16n8k8", "", 4, 2, 4) DOUBLES("m16n8k16", "", 8, 4, 4)
  INTEGERS("m8n8k16", "8", 1, 1, 2) INTEGERS("m16n8k16", "8", 2, 1, 4) INTEGERS("m16n8k32", "8", 4, 2, 4)
  INTEGERS("m8n8k32", "4", 1, 1, 2) INTEGERS("m16n8k32", "4", 2, 1, 4) INTEGERS("m16n8k64", "4", 4, 2, 4)
  BITS("m8n8k128", 1, 1, 2) BITS("m16n8k128", 2, 1, 4) BITS("m16n8k256", 4, 2, 4)
  MOVES(1, "") MOVES(2, "") MOVES(4, "") MOVES(1, ".trans") MOVES(2, ".trans") MOVES(4, ".trans")
  ROW("movmatrix", E_integer, E_integer, E_integer,
      asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(d.r[0]) : "r"(a.r[0])))
}

__global__ void run(int row, const Fragment *a, const Fragment *b, const Fragment *c, Fragment *d) {
  __shared__ uint4 tile[32];
  int index = blockIdx.x * 32 + threadIdx.x;
  Fragment own[] = {a[index], b[index], c[index]};
  list(row, own[0], own[1], own[2], tile);
  d[index] = own[2];
}

int main(int argc, char **argv) {
  wanted = argc > 1 ? argv[1] : nullptr;
  constexpr int WARP = 32 * sizeof(Fragment);
  Fragment *a = managed<Fragment>(4 * 32 * TRIALS), *b = a + 32 * TRIALS, *c = b + 32 * TRIALS, *d = c + 32 * TRIALS;
  list(0, *a, *b, *d, nullptr);
  for (int at = 0; at < size; ++at) {
    const Row &row = rows[at];
    fill(a, WARP, row.a, row.a.format, false, 1);
    fill(b, WARP, row.b, row.b.format, false, 2);
    fill(c, WARP, row.c, row.a.format, true, 3);
    run<<<TRIALS, 32>>>(at, a, b, c, d);
    finish();
    report(row.name, {{'a', a, WARP}, {'b', b, WARP}, {'c', c, WARP}, {'d', d, WARP}});
  }
}
