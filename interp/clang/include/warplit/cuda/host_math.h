// The functions of CUDA's that nvcc gives to host code too, and that the C library lacks.
#pragma once
#pragma clang system_header

#if __cplusplus >= 201103L
namespace __warplit {
// A parameter of this type is a worse match than any plain one, so a program's own function of the
// same name wins. An `Exact` one takes only what is promoted to a `T`.
template <class T, bool Exact = false> struct Argument {
  template <class U, class Promoted = decltype(+*static_cast<U *>(nullptr)),
            class = typename std::enable_if<std::is_arithmetic<Promoted>::value &&
                                            (!Exact || std::is_same<Promoted, T>::value)>::type>
  Argument(U __given) : __value(__given) {}
  T __value;
};

template <class T> T least(T __a, T __b) { return __b < __a || __a != __a ? __b : __a; }
template <class T> T greatest(T __a, T __b) { return __b > __a || __a != __a ? __b : __a; }

constexpr long double pi = 3.14159265358979323846264338327950288L;

// The argument is reduced first, so that a whole number gives an exact zero.
inline long double sinpi(long double __x) {
  long double __rest = remainderl(__x, 2);
  if (fabsl(__rest) > 0.5L)
    __rest = copysignl(1, __rest) - __rest;
  return __rest == 0 ? copysignl(0, __x) : sinl(pi * __rest);
}
inline long double cospi(long double __x) { return sinl(pi * (0.5L - fabsl(remainderl(__x, 2)))); }

// Where a rising function meets `__y`, by bisection.
template <class Function> long double invert(Function __function, long double __y) {
  long double __low = -40, __high = 40, __middle = 0;
  for (long double __found; __middle != __low && __middle != __high;) {
    if ((__found = __function(__middle)) == __y)
      break;
    (__found < __y ? __low : __high) = __middle;
    __middle = (__low + __high) / 2;
  }
  return __middle;
}
inline long double erfinv(long double __y) {
  return fabsl(__y) < 1 ? invert(erfl, __y) : fabsl(__y) == 1 ? __y * INFINITY : NAN;
}
inline long double erfcinv(long double __y) {
  if (!(__y > 0 && __y < 0.5L))
    return erfinv(1 - __y);
  return invert([](long double __x) { return -erfcl(__x); }, -__y);
}
inline long double erfcx(long double __x) {
  if (!(__x > 100))
    return expl(__x * __x) * erfcl(__x);
  long double __small = 1 / (2 * __x * __x);
  return (1 - __small * (1 - 3 * __small * (1 - 5 * __small * (1 - 7 * __small)))) /
         (__x * sqrtl(pi));
}
} // namespace __warplit

#define __WARPLIT_ORDERED(Min, Max, Result, A, B, Exact)                                           \
  inline Result Min(__warplit::Argument<A, Exact> __a, __warplit::Argument<B, Exact> __b) {        \
    return __warplit::least<Result>(__a.__value, __b.__value);                                     \
  }                                                                                                \
  inline Result Max(__warplit::Argument<A, Exact> __a, __warplit::Argument<B, Exact> __b) {        \
    return __warplit::greatest<Result>(__a.__value, __b.__value);                                  \
  }
#define __WARPLIT_MIXED(Lesser, Greater)                                                           \
  __WARPLIT_ORDERED(min, max, Lesser, Lesser, Lesser, true)                                        \
  __WARPLIT_ORDERED(min, max, Greater, Lesser, Greater, true)                                      \
  __WARPLIT_ORDERED(min, max, Greater, Greater, Lesser, true)                                      \
  __WARPLIT_ORDERED(min, max, Greater, Greater, Greater, true)
__WARPLIT_MIXED(int, unsigned)
__WARPLIT_MIXED(long, unsigned long)
__WARPLIT_MIXED(long long, unsigned long long)
__WARPLIT_MIXED(float, double)
__WARPLIT_ORDERED(umin, umax, unsigned, unsigned, unsigned, false)
__WARPLIT_ORDERED(llmin, llmax, long long, long long, long long, false)
__WARPLIT_ORDERED(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long, false)
#undef __WARPLIT_MIXED
#undef __WARPLIT_ORDERED

// An integer counts as a double.
#define __WARPLIT_REAL(Name, Formula)                                                              \
  inline float Name##f(__warplit::Argument<float> __given) {                                       \
    long double __x = __given.__value;                                                             \
    return Formula;                                                                                \
  }                                                                                                \
  inline double Name(__warplit::Argument<double> __given) {                                        \
    long double __x = __given.__value;                                                             \
    return Formula;                                                                                \
  }                                                                                                \
  template <class T, class... None>                                                                \
  typename std::enable_if<std::is_same<T, float>::value, T>::type Name(T __x, None...) {           \
    return Name##f(__x);                                                                           \
  }
__WARPLIT_REAL(rsqrt, 1 / sqrtl(__x))
__WARPLIT_REAL(rcbrt, 1 / cbrtl(__x))
__WARPLIT_REAL(sinpi, __warplit::sinpi(__x))
__WARPLIT_REAL(cospi, __warplit::cospi(__x))
__WARPLIT_REAL(erfinv, __warplit::erfinv(__x))
__WARPLIT_REAL(erfcinv, __warplit::erfcinv(__x))
__WARPLIT_REAL(erfcx, __warplit::erfcx(__x))
__WARPLIT_REAL(normcdf, erfcl(-__x / sqrtl(2)) / 2)
__WARPLIT_REAL(normcdfinv, -sqrtl(2) * __warplit::erfcinv(2 * __x))
#undef __WARPLIT_REAL

template <class T> void sincospi(__warplit::Argument<double> __x, T *__sine, T *__cosine) {
  *__sine = __warplit::sinpi(__x.__value);
  *__cosine = __warplit::cospi(__x.__value);
}
inline void sincospif(__warplit::Argument<float> __x, float *__sine, float *__cosine) {
  sincospi(__x.__value, __sine, __cosine);
}
#endif
