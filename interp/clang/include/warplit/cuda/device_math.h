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

// Since C++11 an integer exponent is promoted to double, where Clang's overloads multiply it out.
// The attribute makes these the better match.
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
