// The maths library is within the errors that the programming guide states, which are in ulps
// from the correctly rounded result, and gives the GPU's NaNs and infinities.
#include "Inputs/accuracy.cuh"

#define ONE(T, name, truth, ulps) CPP1(T, T, name(a)) WITHIN(T, false, truth, true, ulps + 0.5)
#define TWO(T, name, truth, ulps) CPP2(T, T, T, name(a, b)) WITHIN(T, false, truth, true, ulps + 0.5)
#define BOTH(name, truth, single, twice) ONE(f32, name##f, truth, single) ONE(f64, name, truth, twice)
#define SAME(name, single, twice) BOTH(name, name##l(a), single, twice)

SWEEP {
  SAME(exp, 2, 1) SAME(exp2, 2, 1) SAME(exp10, 2, 1) SAME(expm1, 1, 1)
  SAME(log, 1, 1) SAME(log2, 1, 1) SAME(log10, 2, 1) SAME(log1p, 1, 1)
  SAME(sin, 2, 2) SAME(cos, 2, 2) SAME(tan, 4, 2) SAME(asin, 2, 2) SAME(acos, 2, 2) SAME(atan, 2, 2)
  SAME(sinh, 3, 2) SAME(cosh, 2, 1) SAME(tanh, 2, 1) SAME(asinh, 3, 3) SAME(acosh, 4, 3) SAME(atanh, 3, 2)
  SAME(cbrt, 1, 1) SAME(erf, 2, 2) SAME(erfc, 4, 5)
  BOTH(rsqrt, 1 / sqrtl(a), 2, 1) BOTH(rcbrt, 1 / cbrtl(a), 1, 1)
  TWO(f32, atan2f, atan2l(a, b), 3) TWO(f64, atan2, atan2l(a, b), 2)
  TWO(f32, hypotf, hypotl(a, b), 3) TWO(f64, hypot, hypotl(a, b), 2)
  TWO(f32, powf, powl(a, b), 4) TWO(f64, pow, powl(a, b), 2)
}
