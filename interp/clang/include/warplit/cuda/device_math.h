// The toolkit's maths functions that Clang's headers lack.
#pragma once
#pragma clang system_header

extern "C" {
__device__ double __nv_nan(const signed char *);
__device__ float __nv_nanf(const signed char *);
__device__ float __nv_fast_tanhf(float);
}

static __WARPLIT_DEVICE double nan(const char *__tag) {
  return __nv_nan((const signed char *)__tag);
}
static __WARPLIT_DEVICE float nanf(const char *__tag) {
  return __nv_nanf((const signed char *)__tag);
}
static __WARPLIT_DEVICE float __tanhf(float __x) { return __nv_fast_tanhf(__x); }
static __WARPLIT_DEVICE int __signbit(double __x) { return __nv_signbitd(__x); }

// On the device a long double is a double.
static __WARPLIT_DEVICE int __signbitl(long double __x) { return __nv_signbitd(__x); }
static __WARPLIT_DEVICE int __finitel(long double __x) { return __nv_isfinited(__x); }
static __WARPLIT_DEVICE int __isinfl(long double __x) { return __nv_isinfd(__x); }
static __WARPLIT_DEVICE int __isnanl(long double __x) { return __nv_isnand(__x); }

// Clang's make an infinity of zero and of NaN when the exponent is huge. The attribute makes these
// the better match.
static __WARPLIT_DEVICE double scalbln(double __x, long __n) __attribute__((enable_if(true, ""))) {
  return __builtin_scalbln(__x, __n);
}
static __WARPLIT_DEVICE float scalbln(float __x, long __n) __attribute__((enable_if(true, ""))) {
  return __builtin_scalblnf(__x, __n);
}
static __WARPLIT_DEVICE float scalblnf(float __x, long __n) __attribute__((enable_if(true, ""))) {
  return __builtin_scalblnf(__x, __n);
}
namespace std {
using ::scalbln;
using ::scalblnf;
} // namespace std

// Since C++11 an integer exponent is promoted to double, where Clang's overloads multiply it out.
#if __cplusplus >= 201103L
static __WARPLIT_DEVICE double pow(float __x, int __n) __attribute__((enable_if(true, ""))) {
  return __nv_pow(__x, __n);
}
static __WARPLIT_DEVICE double pow(double __x, int __n) __attribute__((enable_if(true, ""))) {
  return __nv_pow(__x, __n);
}
namespace std {
using ::pow;
}
#endif
