// The atomic operations that are built into nvcc: on vectors, on 16 bytes, and with a memory order.
#pragma once
#pragma clang system_header

namespace __warplit_atomic {
struct __attribute__((aligned(16), may_alias)) _Wide {
  unsigned long long __low, __high;
};
} // namespace __warplit_atomic

// Each takes the first words of its instruction, and uses the variables of its function.
#define __WARPLIT_WIDE_EXCHANGE(start)                                                             \
  __asm__ volatile("{ .reg .b128 old, new; mov.b128 new, {%3, %4};" start                          \
                   ".exch.b128 old, [%2], new; mov.b128 {%0, %1}, old; }"                          \
                   : "=l"(__old.__low), "=l"(__old.__high)                                         \
                   : "l"(__at), "l"(__new.__low), "l"(__new.__high)                                \
                   : "memory")
#define __WARPLIT_WIDE_SWAP(start)                                                                 \
  __asm__ volatile(                                                                                \
      "{ .reg .b128 old, if, new; mov.b128 if, {%3, %4}; mov.b128 new, {%5, %6};" start            \
      ".cas.b128 old, [%2], if, new; mov.b128 {%0, %1}, old; }"                                    \
      : "=l"(__old.__low), "=l"(__old.__high)                                                      \
      : "l"(__at), "l"(__expected.__low), "l"(__expected.__high), "l"(__new.__low),                \
        "l"(__new.__high)                                                                          \
      : "memory")

#define __WARPLIT_SCOPE(suffix, start)                                                             \
  __WARPLIT_DEVICE void __u128AtomicExch##suffix(void *__at, void *__value, void *__result) {      \
    __warplit_atomic::_Wide __old, __new = *(__warplit_atomic::_Wide *)__value;                    \
    __WARPLIT_WIDE_EXCHANGE(start);                                                                \
    *(__warplit_atomic::_Wide *)__result = __old;                                                  \
  }                                                                                                \
  __WARPLIT_DEVICE void __u128AtomicCAS##suffix(void *__at, void *__compared, void *__value,       \
                                                void *__result) {                                  \
    __warplit_atomic::_Wide __old, __new = *(__warplit_atomic::_Wide *)__value,                    \
                                   __expected = *(__warplit_atomic::_Wide *)__compared;            \
    __WARPLIT_WIDE_SWAP(start);                                                                    \
    *(__warplit_atomic::_Wide *)__result = __old;                                                  \
  }                                                                                                \
  __WARPLIT_DEVICE float2 __f2AtomicAdd##suffix(float2 *__at, float2 __term) {                     \
    float2 __old;                                                                                  \
    __asm__ volatile(start ".add.v2.f32 {%0, %1}, [%2], {%3, %4};"                                 \
                     : "=f"(__old.x), "=f"(__old.y)                                                \
                     : "l"(__at), "f"(__term.x), "f"(__term.y)                                     \
                     : "memory");                                                                  \
    return __old;                                                                                  \
  }                                                                                                \
  __WARPLIT_DEVICE float4 __f4AtomicAdd##suffix(float4 *__at, float4 __term) {                     \
    float4 __old;                                                                                  \
    __asm__ volatile(start ".add.v4.f32 {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"                 \
                     : "=f"(__old.x), "=f"(__old.y), "=f"(__old.z), "=f"(__old.w)                  \
                     : "l"(__at), "f"(__term.x), "f"(__term.y), "f"(__term.z), "f"(__term.w)       \
                     : "memory");                                                                  \
    return __old;                                                                                  \
  }
#if __CUDA_ARCH__ >= 900
extern "C" {
__WARPLIT_SCOPE(, "atom")
__WARPLIT_SCOPE(_block, "atom.cta")
__WARPLIT_SCOPE(_system, "atom.sys")
}
#endif
#undef __WARPLIT_SCOPE

#if __cplusplus >= 201103L && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#include <warplit/cuda/device_ordered_atomics.h>
#endif

#undef __WARPLIT_WIDE_SWAP
#undef __WARPLIT_WIDE_EXCHANGE
