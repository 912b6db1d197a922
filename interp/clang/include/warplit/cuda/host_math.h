// The functions of CUDA's that nvcc gives to host code too, and that the C library lacks.
#pragma once
#pragma clang system_header

#if __cplusplus >= 201103L
namespace __warplit {
// A parameter of this type is a worse match than any plain one, so a program's own function of the
// same name wins. An exact one takes only what is promoted to its type.
template <class _Tp, bool _Exact = false> struct __argument {
  template <class _Up, class _Promoted = decltype(+*static_cast<_Up *>(nullptr)),
            class = typename std::enable_if<std::is_arithmetic<_Promoted>::value &&
                                            (!_Exact || std::is_same<_Promoted, _Tp>::value)>::type>
  __argument(_Up __given) : __value(__given) {}
  _Tp __value;
};

template <class _Tp> _Tp __least(_Tp __a, _Tp __b) { return __b < __a || __a != __a ? __b : __a; }
template <class _Tp> _Tp __greatest(_Tp __a, _Tp __b) {
  return __b > __a || __a != __a ? __b : __a;
}

constexpr long double __pi = 3.14159265358979323846264338327950288L;

// The argument is reduced first, so that a whole number gives an exact zero.
inline long double sinpi(long double __x) {
  long double __rest = remainderl(__x, 2);
  if (fabsl(__rest) > 0.5L)
    __rest = copysignl(1, __rest) - __rest;
  return __rest == 0 ? copysignl(0, __x) : sinl(__pi * __rest);
}
inline long double cospi(long double __x) {
  return sinl(__pi * (0.5L - fabsl(remainderl(__x, 2))));
}

// Where a rising function meets `__y`, by bisection.
template <class _Function> long double __invert(_Function __function, long double __y) {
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
  return fabsl(__y) < 1 ? __invert(erfl, __y) : fabsl(__y) == 1 ? __y * INFINITY : NAN;
}
inline long double erfcinv(long double __y) {
  if (!(__y > 0 && __y < 0.5L))
    return erfinv(1 - __y);
  return __invert([](long double __x) { return -erfcl(__x); }, -__y);
}
inline long double erfcx(long double __x) {
  if (!(__x > 100))
    return expl(__x * __x) * erfcl(__x);
  long double __small = 1 / (2 * __x * __x);
  return (1 - __small * (1 - 3 * __small * (1 - 5 * __small * (1 - 7 * __small)))) /
         (__x * sqrtl(__pi));
}
} // namespace __warplit

#define __WARPLIT_ORDERED(Min, Max, Result, A, B, _Exact)                                          \
  inline Result Min(__warplit::__argument<A, _Exact> __a, __warplit::__argument<B, _Exact> __b) {  \
    return __warplit::__least<Result>(__a.__value, __b.__value);                                   \
  }                                                                                                \
  inline Result Max(__warplit::__argument<A, _Exact> __a, __warplit::__argument<B, _Exact> __b) {  \
    return __warplit::__greatest<Result>(__a.__value, __b.__value);                                \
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
  inline float Name##f(__warplit::__argument<float> __given) {                                     \
    long double __x = __given.__value;                                                             \
    return Formula;                                                                                \
  }                                                                                                \
  inline double Name(__warplit::__argument<double> __given) {                                      \
    long double __x = __given.__value;                                                             \
    return Formula;                                                                                \
  }                                                                                                \
  template <class _Tp, class... _None>                                                             \
  typename std::enable_if<std::is_same<_Tp, float>::value, _Tp>::type Name(_Tp __x, _None...) {    \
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

template <class _Tp> void sincospi(__warplit::__argument<double> __x, _Tp *__sine, _Tp *__cosine) {
  *__sine = __warplit::sinpi(__x.__value);
  *__cosine = __warplit::cospi(__x.__value);
}
inline void sincospif(__warplit::__argument<float> __x, float *__sine, float *__cosine) {
  sincospi(__x.__value, __sine, __cosine);
}
#endif
