// The operands of a sweep: every pair of 32 edge values, and then random values that lean to edges.
#pragma once
#include "record.cuh"

constexpr int EDGES = 32, CASES = 2 * EDGES * EDGES, OPERANDS = 4;

enum Kind { INT16, INT32, INT64, COUNT, HALF, HALVES, BRAIN, BRAINS, FLOAT, DOUBLE, KINDS };

inline u64 integer_edge(int bits, int index) {
  u64 top = 1ull << (bits - 1), half = 1ull << bits / 2;
  const u64 edges[EDGES / 2] = {0, 1, 2, 7, 127, 128, 255, half / 2, half - 1, half, top >> 8,
                                top >> 1, top - 2, top - 1, 0x5555555555555555, 0x017f80ff7f0180fe};
  return (index % 2 ? ~edges[index / 2] : edges[index / 2]) & (2 * top - 1);
}

// For shifts, and the positions and lengths of fields.
inline u64 count_edge(int index) {
  const u32 edges[EDGES] = {0,  1,  2,  3,  4,  5,  7,  8,   9,   15,  16,  17,  23,    24,       30,  31,
                            32, 33, 40, 47, 48, 63, 64, 65, 127, 255, 256, 257, 65536, 1u << 31, ~1u, ~0u};
  return edges[index];
}

inline u64 float_edge(Format format, int index) {
  u64 one = format.power(0), least = 1ull << format.fraction, infinity = format.infinity();
  const u64 edges[EDGES / 2] = {0, 1, least - 1, least, format.power(-1), one - 1, one, one + 1,
                                one + least / 2, format.power(1) + least / 4, format.power(31),
                                infinity - least, infinity - 1, infinity,
                                infinity + least / 2 + 2, infinity + 5};
  return edges[index / 2] | (index % 2 ? format.sign() : 0);
}

// Near the limit of some type, and often at or beside a tie of some rounding.
inline u64 random_float(Format format, Random &random) {
  const int limits[] = {-1022, -149, -133, -126, -63, -24, -14, -7, 7, 8, 15, 24, 31, 63, 127, 1023};
  int exponent = random.below(2) ? limits[random.below(16)] : 0;
  exponent += int(random.below(5)) - 2;
  u64 bits = format.power(exponent) | random.next() >> (64 - format.fraction);
  if (random.below(2)) {
    int zeros = random.below(format.fraction);
    bits = (bits >> zeros | 1) << zeros;
    if (random.below(2)) bits += random.below(2) ? 1 : -1;
  }
  return random.below(2) ? bits | format.sign() : bits;
}

// `edge` is the number of an edge value, or negative for a random one.
inline u64 operand(Kind kind, int edge, Random &random) {
  if (kind == COUNT) return edge < 0 ? random.below(70) : count_edge(edge);
  if (kind <= INT64) {
    int bits = 16 << kind;
    if (edge >= 0) return integer_edge(bits, edge);
    int dropped = random.below(2) ? random.below(bits) : 0;
    return u64(s64(random.next()) >> dropped) >> (64 - bits);
  }
  if (kind == HALVES || kind == BRAINS) {
    u64 low = operand(Kind(kind - 1), edge, random);
    return low | operand(Kind(kind - 1), edge < 0 ? edge : (edge + 11) % EDGES, random) << 16;
  }
  Format format = kind == HALF    ? Format{5, 10}
                  : kind == BRAIN ? Format{8, 7}
                  : kind == FLOAT ? Format{8, 23}
                                  : Format{11, 52};
  return edge < 0 ? random_float(format, random) : float_edge(format, edge);
}

struct Operands {
  u64 of[KINDS][OPERANDS];
};

inline Operands operands_of(int index) {
  Operands all;
  Random random{u64(index)};
  for (int kind = 0; kind < KINDS; ++kind)
    for (int position = 0; position < OPERANDS; ++position) {
      int edge = position == 0 ? index % EDGES : position == 1 ? index / EDGES : random.below(EDGES);
      if (index >= EDGES * EDGES) edge = random.below(16) ? -1 : int(random.below(EDGES));
      all.of[kind][position] = operand(Kind(kind), edge, random);
    }
  return all;
}
