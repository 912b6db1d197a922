// Judges a result that is only approximate by its distance from the host's `long double` one.
#pragma once
#include "sweep.cuh"
#include <math.h>

using Real = long double;
constexpr Format FORMAT_f16{5, 10}, FORMAT_bf16{8, 7}, FORMAT_f32{8, 23}, FORMAT_f64{11, 52};
constexpr Format FORMAT_f16x2 = FORMAT_f16, FORMAT_bf16x2 = FORMAT_bf16;

inline Real decode(Format format, u64 bits, bool flushes) {
  u64 size = bits & (format.sign() - 1), least = 1ull << format.fraction;
  int field = size >> format.fraction;
  Real value = size > format.infinity()    ? NAN
               : size == format.infinity() ? INFINITY
               : field ? ldexpl(size % least + least, field - format.bias() - format.fraction)
               : flushes ? 0
                         : ldexpl(size, 1 - format.bias() - format.fraction);
  return bits & format.sign() ? -value : value;
}

// How far a result may be from the true value: by the largest of the three.
struct Bound {
  Real ulps, relative, absolute;
};

// What goes into the digest: zero for a number within the bound, whatever its bits are, and the
// bits of an infinity that is exact, or of a NaN. Those of a double's NaN depend on the compiler.
inline u64 judge(Format format, bool flushes, u64 bits, Real truth, Bound bound, int &wrong) {
  Real got = decode(format, bits, false), least = ldexpl(1, 1 - format.bias());
  Real limit = ldexpl(2, format.bias());
  if (isnan(truth) || isnan(got)) {
    wrong += isnan(truth) != isnan(got);
    return format.exponent > 8 ? ~0ull : bits;
  }
  bool is_exact = isinf(truth);
  got = fminl(fmaxl(got, -limit), limit);
  truth = fminl(fmaxl(truth, -limit), limit);
  Real ulp = ldexpl(1, ilogbl(fmaxl(fabsl(truth), least)) - format.fraction);
  Real allowed = fmaxl(fmaxl(bound.ulps * ulp, bound.relative * fabsl(truth)), bound.absolute);
  if (flushes && got == 0) allowed += least;
  bool is_unflushed = flushes && got != 0 && fabsl(got) < least;
  wrong += fabsl(got - truth) > allowed || is_unflushed;
  return is_exact ? bits : 0;
}

// For the row before it. `truth`, `domain` and the bound are expressions in `a` and `b`, and a case
// outside the domain is passed over. Of a pair, the upper lane is judged.
#define WITHIN(T, flushes, truth, domain, ...)                                                     \
  JUDGE([](const u64 *operands, u64 result, int &wrong) -> u64 {                                   \
    int shift = KIND(T) == HALVES || KIND(T) == BRAINS ? 16 : 0;                                   \
    Real a = decode(FORMAT_##T, operands[0] >> shift, flushes);                                    \
    [[maybe_unused]] Real b = decode(FORMAT_##T, operands[1] >> shift, flushes);                   \
    return domain ? judge(FORMAT_##T, flushes, result >> shift, truth, {__VA_ARGS__}, wrong) : 0;  \
  })
