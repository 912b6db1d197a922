// Runs each instruction that a program lists in SWEEP over all the cases of operands.cuh, with one
// thread for a case. The host reads the same list, for the names.
#pragma once
#include "operands.cuh"

constexpr int MAX_ROWS = 512, THREADS = 128;

// A type's kind of operand, its constraint in `asm`, and the integer that holds it.
#define TYPE_u16 INT16, "h", u16
#define TYPE_s16 INT16, "h", u16
#define TYPE_u32 INT32, "r", u32
#define TYPE_s32 INT32, "r", u32
#define TYPE_u64 INT64, "l", u64
#define TYPE_s64 INT64, "l", u64
#define TYPE_count COUNT, "r", u32
#define TYPE_f16 HALF, "h", u16
#define TYPE_f16x2 HALVES, "r", u32
#define TYPE_bf16 BRAIN, "h", u16
#define TYPE_bf16x2 BRAINS, "r", u32
#define TYPE_f32 FLOAT, "r", u32
#define TYPE_f64 DOUBLE, "l", u64
using count = u32;

#define APPLY(macro, ...) macro(__VA_ARGS__)
#define FIRST(a, b, c) a
#define SECOND(a, b, c) b
#define THIRD(a, b, c) c
#define KIND(T) APPLY(FIRST, TYPE_##T)
#define CONSTRAINT(T) APPLY(SECOND, TYPE_##T)
#define BITS(T) APPLY(THIRD, TYPE_##T)
#define OPERAND(T, position) BITS(T)(sweep.operands.of[KIND(T)][position])
#define INPUT(T, position) CONSTRAINT(T)(OPERAND(T, position))

// Turns a result that may vary into one that may not, and counts those that are wrong.
using Judge = u64 (*)(const u64 *operands, u64 result, int &wrong);

struct Row {
  const char *name;
  int arity;
  Kind kinds[OPERANDS];
  Judge judge;
};

struct Sweep {
  Operands operands;
  u64 *results;
  // Sixteen bytes of global memory, and of shared, for this thread alone.
  void *global, *shared;
  Row *rows;
  int size;
};

// In the statements, `d` is the result's bits.
#ifdef __CUDA_ARCH__
#define ROW(name, D, arity, kinds, ...)                                                            \
  {                                                                                                \
    BITS(D) d;                                                                                     \
    __VA_ARGS__;                                                                                   \
    *sweep.results = d;                                                                            \
    sweep.results += CASES;                                                                        \
  }
#define JUDGE(...)
#else
#define ROW(name, D, arity, kinds, ...) sweep.rows[sweep.size++] = {name, arity, {UNWRAP kinds}};
// For the row before it.
#define JUDGE(...) sweep.rows[sweep.size - 1].judge = __VA_ARGS__;
#endif
#define UNWRAP(...) __VA_ARGS__
#define ROW1(name, D, A, ...) ROW(name, D, 1, (KIND(A)), __VA_ARGS__)
#define ROW2(name, D, A, B, ...) ROW(name, D, 2, (KIND(A), KIND(B)), __VA_ARGS__)
#define ROW3(name, D, A, B, C, ...) ROW(name, D, 3, (KIND(A), KIND(B), KIND(C)), __VA_ARGS__)

// Which of two NaNs an operation on doubles keeps depends on the order that the compiler chose.
#define ANY_OF_TWO_NANS                                                                            \
  JUDGE([](const u64 *operands, u64 result, int &) -> u64 {                                        \
    auto is_nan = [](u64 bits) { return bits << 1 > 0xffeull << 52; };                             \
    bool is_open = is_nan(operands[0]) + is_nan(operands[1]) + is_nan(operands[2]) > 1;            \
    return is_open && is_nan(result) ? ~0ull : result;                                             \
  })
#define ANY_NAN(T)                                                                                 \
  JUDGE([](const u64 *, u64 result, int &) -> u64 {                                                \
    return bit_cast<T>(BITS(T)(result)) == bit_cast<T>(BITS(T)(result)) ? result : ~0ull;          \
  })

// Any PTX, with the types of its result and its sources.
#define RUN(text, D, ...) asm volatile(text : "=" CONSTRAINT(D)(d) : __VA_ARGS__)
#define ASM1(name, text, D, A) ROW1(name, D, A, RUN(text, D, INPUT(A, 0)))
#define ASM2(name, text, D, A, B) ROW2(name, D, A, B, RUN(text, D, INPUT(A, 0), INPUT(B, 1)))
#define ASM3(name, text, D, A, B, C)                                                               \
  ROW3(name, D, A, B, C, RUN(text, D, INPUT(A, 0), INPUT(B, 1), INPUT(C, 2)))
#define ASM4(name, text, D, A, B, C, E)                                                            \
  ROW(name, D, 4, (KIND(A), KIND(B), KIND(C), KIND(E)),                                            \
      RUN(text, D, INPUT(A, 0), INPUT(B, 1), INPUT(C, 2), INPUT(E, 3)))

// One instruction.
#define PTX1(opcode, D, A) ASM1(opcode, opcode " %0, %1;", D, A)
#define PTX2(opcode, D, A, B) ASM2(opcode, opcode " %0, %1, %2;", D, A, B)
#define PTX3(opcode, D, A, B, C) ASM3(opcode, opcode " %0, %1, %2, %3;", D, A, B, C)

// One whose operands all have the type that ends its opcode.
#define UNARY(stem, T) PTX1(stem "." #T, T, T)
#define BINARY(stem, T) PTX2(stem "." #T, T, T, T)
#define TERNARY(stem, T) PTX3(stem "." #T, T, T, T, T)

// Instructions that set the predicates `p` and `q`.
#define WITH_PREDICATES(text)                                                                      \
  "{ .reg .pred p, q; mov.pred q, 0; " text "; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }"
#define SETP(stem, T) ASM2(stem "." #T, WITH_PREDICATES(stem "." #T " p, %1, %2"), u32, T, T)

// The result is used as a float. If it is only widened, ptxas 13.0 makes it 1 in place of 1.0.
#define SET_FLOAT(opcode, A) ASM2(opcode, "{ .reg .f32 t; " opcode " t, %1, %2; add.rn.f32 %0, t, t; }", f32, A, A)

// An expression of C++ in `a`, `b` and `c`.
#define NAMED(T, name, position) T name = bit_cast<T>(OPERAND(T, position))
#define EVALUATE(D, ...) d = bit_cast<BITS(D)>(D(__VA_ARGS__))
#define CPP1(D, A, ...) ROW1(#__VA_ARGS__ " of " #A, D, A, NAMED(A, a, 0); EVALUATE(D, __VA_ARGS__))
#define CPP2(D, A, B, ...)                                                                         \
  ROW2(#__VA_ARGS__ " of " #A, D, A, B, NAMED(A, a, 0); NAMED(B, b, 1); EVALUATE(D, __VA_ARGS__))
#define CPP3(D, A, B, C, ...)                                                                      \
  ROW3(#__VA_ARGS__ " of " #A, D, A, B, C, NAMED(A, a, 0); NAMED(B, b, 1); NAMED(C, c, 2);         \
       EVALUATE(D, __VA_ARGS__))

#define SWEEP __host__ __device__ void list(Sweep &sweep)
SWEEP;

__global__ void run(const Operands *operands, u64 *results, uint4 *cells) {
  __shared__ uint4 shared[THREADS];
  int index = blockIdx.x * THREADS + threadIdx.x;
  Sweep sweep{operands[index], results + index, cells + index, shared + threadIdx.x};
  list(sweep);
}

// Returns how many results its judge found wrong.
int report(const Row &row, const Operands *operands, const u64 *results, const char *wanted) {
  Digest digest;
  int wrong = 0;
  for (int index = 0; index < CASES; ++index) {
    u64 given[OPERANDS] = {};
    for (int at = 0; at < row.arity && (wanted || row.judge); ++at)
      given[at] = operands[index].of[row.kinds[at]][at];
    int before = wrong;
    digest.add(row.judge ? row.judge(given, results[index], wrong) : results[index]);
    if (!wanted) continue;
    printf("%s:", row.name);
    for (int at = 0; at < row.arity; ++at) printf(" %llx", given[at]);
    printf(" -> %llx%s\n", results[index], wrong > before ? " wrong" : "");
  }
  if (!wanted) digest.print(row.name);
  if (wrong) fprintf(stderr, "%s: %d results are too far from the true value\n", row.name, wrong);
  return wrong;
}

int main(int argc, char **argv) {
  static Row rows[MAX_ROWS];
  Sweep names{};
  names.rows = rows;
  list(names);
  auto *operands = managed<Operands>(CASES);
  for (int index = 0; index < CASES; ++index) operands[index] = operands_of(index);
  auto *results = managed<u64>(names.size * CASES);
  run<<<CASES / THREADS, THREADS>>>(operands, results, managed<uint4>(CASES));
  finish();
  const char *wanted = argc > 1 ? argv[1] : nullptr;
  int wrong = 0;
  for (int at = 0; at < names.size; ++at)
    if (!wanted || strstr(rows[at].name, wanted))
      wrong += report(rows[at], operands, results + at * CASES, wanted);
  return wrong != 0;
}
