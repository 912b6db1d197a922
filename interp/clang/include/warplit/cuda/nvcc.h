// What code that was written for nvcc takes for granted. The rest is in bridge/nvcc.h.
#pragma once
#pragma clang system_header

#include <math.h>
#include <warplit/cuda/host_math.h>

#define __NVCC__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __CUDACC_VER_BUILD__ 0

#undef __shared__
#define __shared__ __attribute__((warplit_shared))

extern "C" clock_t clock() throw();

// Clang's lambdas have the same type on both sides, so none needs special treatment.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

#if __cplusplus >= 201402L
// The template of an asm statement, with a "C" operand pasted in.
template <size_t _Capacity> struct __warplit_asm_text {
  char __text[_Capacity];
  size_t __length;
  constexpr const char *data() const { return __text; }
  constexpr size_t size() const { return __length; }
};

template <size_t _Size>
constexpr __warplit_asm_text<_Size + 1024> __warplit_paste(const char (&__text)[_Size],
                                                           int __number, const char *__operand) {
  __warplit_asm_text<_Size + 1024> __pasted{};
  for (const char *__next = __text; *__next;) {
    const char *__end = __next + 1;
    int __named = 0;
    while (*__next == '%' && *__end >= '0' && *__end <= '9')
      __named = __named * 10 + *__end++ - '0';
    if (__end > __next + 1 && __named == __number) {
      for (const char *__part = __operand; *__part; ++__part)
        __pasted.__text[__pasted.__length++] = *__part;
      __next = __end;
    }
    __end += *__next == '%' && __end == __next + 1 && *__end == '%';
    while (__next != __end)
      __pasted.__text[__pasted.__length++] = *__next++;
  }
  return __pasted;
}

template <size_t _Size>
constexpr auto __warplit_paste(const __warplit_asm_text<_Size> &__text, int __number,
                               const char *__operand) {
  return __warplit_paste(__text.__text, __number, __operand);
}
#endif
