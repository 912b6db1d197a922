// The builtin form of a maths function gives what the plain one does.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int same;
#define BOTH(name, ...) same += __builtin_##name(__VA_ARGS__) == name(__VA_ARGS__)
#define ONE(name) BOTH(name, x); BOTH(name##f, y);
#define TWO(name) BOTH(name, x, 0.25); BOTH(name##f, y, 0.25f);
__global__ void run(double x, float y) {
  ONE(acos) ONE(asin) ONE(atan) ONE(cos) ONE(cosh) ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(log)
  ONE(log2) ONE(log10) ONE(log1p) ONE(sin) ONE(sinh) ONE(tan) ONE(tanh) ONE(erf) ONE(tgamma) ONE(sqrt)
  ONE(round) ONE(lround) ONE(llrint) ONE(ilogb) TWO(pow) TWO(atan2) TWO(fmod) TWO(remainder)
  int exponent;
  double whole, fraction = __builtin_modf(x * 10, &whole);
  float part = __builtin_frexpf(y * 8, &exponent);
  printf("%g %g %g %d %g\n", whole, fraction, part, exponent, __builtin_ldexp(x, exponent));
}
run<<<1, 1>>>(0.625, 0.625f); cudaDeviceSynchronize();
// CHECK: 6 0.25 0.625 3 5
same
// CHECK: (int) 56{{$}}
