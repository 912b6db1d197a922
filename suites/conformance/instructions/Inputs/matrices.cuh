// The operands of tensor cores. Each trial is one warp's, and has one style of numbers.
#pragma once
#include "record.cuh"

enum Style { WHOLE, CLOSE, SPREAD, SPARSE, TINY, LARGE, SPECIAL, ZEROS, STYLES };
constexpr int TRIALS = 2 * STYLES;

// An integer type has no exponent, and its words are random bits.
struct Element {
  int bits;
  Format format;
};
constexpr Element E_f16{16, {5, 10}}, E_bf16{16, {8, 7}}, E_f32{32, {8, 23}}, E_tf32 = E_f32,
    E_f64{64, {11, 52}}, E_e4m3{8, {4, 3}}, E_e5m2{8, {5, 2}}, E_integer{32, {}};

// `like` is the format of the factors, whose products an accumulator should be near.
inline u64 random_element(Element element, Format like, bool accumulates, Style style, Random &random) {
  Format format = element.format;
  if (!format.exponent) {
    u32 bits = random.next();
    // Near the limits, where a sum saturates or wraps.
    return accumulates && style >= TINY ? (1u << 31) + (s32(bits) >> (12 + 2 * style)) : bits;
  }
  u64 sign = random.below(2) ? format.sign() : 0, fraction = random.next() >> (64 - format.fraction);
  int spread = style == SPREAD || style == SPARSE ? like.exponent + 2 : 1, centre = 0;
  if (style == TINY) centre = accumulates ? -format.bias() : like.exponent > 5 ? -like.bias() / 2 - 4 : 1 - like.bias();
  if (style == LARGE) centre = accumulates ? format.bias() - 2 : like.bias() / 2 - 1;
  u64 number = format.power(centre + int(random.below(2 * spread + 1)) - spread) | fraction;
  const u64 specials[] = {0, 1, format.infinity(), format.infinity() + 1, format.sign() - 1, format.infinity() - 1};
  if (style == WHOLE) number &= ~0ull << (format.fraction - 1);
  if (style == SPARSE && random.below(3)) number = 0;
  if (style == SPECIAL && !random.below(24)) number = specials[random.below(6)];
  // Which of several NaNs a chain of operations on doubles keeps is not emulated.
  if (element.bits == 64 && number > format.infinity()) number = format.infinity();
  if (style == ZEROS && random.below(16)) number = 0;
  return sign | number;
}

// Fills `size` bytes for each trial.
inline void fill(void *start, int size, Element element, Format like, bool accumulates, u64 seed) {
  Random random{seed};
  for (int at = 0; at < TRIALS * size; at += element.bits / 8) {
    u64 bits = random_element(element, like, accumulates, Style(at / size % STYLES), random);
    memcpy((char *)start + at, &bits, element.bits / 8);
  }
}

// Words that a trial was given or made, under a letter.
struct Words {
  char letter;
  const void *start;
  int size;
};

inline const char *wanted;

// The digest is of the last of `parts`.
template <int N> void report(const char *name, const Words (&parts)[N]) {
  if (!wanted) {
    Digest digest;
    for (int at = 0; at < TRIALS * parts[N - 1].size / 4; ++at) digest.add(((const u32 *)parts[N - 1].start)[at]);
    return digest.print(name);
  }
  for (int trial = 0; trial < TRIALS && strstr(name, wanted); ++trial)
    for (Words part : parts) {
      printf("%s: %d %c", name, trial, part.letter);
      for (int at = 0; at < part.size / 4; ++at) printf(" %x", ((const u32 *)part.start)[trial * part.size / 4 + at]);
      printf("\n");
    }
}
