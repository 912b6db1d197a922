// nvcc's __nv_atomic_ functions. Each is a relaxed instruction between the fences of its order.
#pragma once
#pragma clang system_header

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// Runs `statement` with the first words of an instruction, and the other arguments. A wider scope
// is never wrong, so the device's stands for a cluster's.
#ifdef __CUDA_ARCH__
#define __WARPLIT_SCOPED(statement, name, ...)                                                     \
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)                                                          \
    statement(name ".cta", ##__VA_ARGS__);                                                         \
  else if (__scope <= __NV_THREAD_SCOPE_DEVICE)                                                    \
    statement(name ".gpu", ##__VA_ARGS__);                                                         \
  else                                                                                             \
    statement(name ".sys", ##__VA_ARGS__)
#else
#define __WARPLIT_SCOPED(...)
#endif
#define __WARPLIT_ASM(start, rest, ...) __asm__ volatile(start rest : __VA_ARGS__ : "memory")

namespace __warplit_atomic {

__WARPLIT_DEVICE void __fence(int __order, int __scope) {
  if (__order == __NV_ATOMIC_SEQ_CST) {
    __WARPLIT_SCOPED(__WARPLIT_ASM, "fence.sc", ";", :);
  } else if (__order != __NV_ATOMIC_RELAXED) {
    __WARPLIT_SCOPED(__WARPLIT_ASM, "fence.acq_rel", ";", :);
  }
}

// Gives an order to the operation that happens in its lifetime.
struct _Ordered {
  int __order, __scope;
  __WARPLIT_DEVICE _Ordered(int __order, int __scope) : __order(__order), __scope(__scope) {
    if (__order >= __NV_ATOMIC_RELEASE)
      __fence(__order, __scope);
  }
  __WARPLIT_DEVICE ~_Ordered() {
    if (__order != __NV_ATOMIC_RELAXED && __order != __NV_ATOMIC_RELEASE)
      __fence(__NV_ATOMIC_ACQUIRE, __scope);
  }
};

// The type that the instructions see in place of one of `__size` bytes, and its register.
template <int __size> struct _Bits;
#define __WARPLIT_BITS(size, Word, Register, width, constraint)                                    \
  template <> struct _Bits<size> {                                                                 \
    typedef Word _Result;                                                                          \
    static __WARPLIT_DEVICE _Result __load(const volatile void *__at, int __scope) {               \
      Register __old;                                                                              \
      __WARPLIT_SCOPED(__WARPLIT_ASM, "ld.relaxed", width " %0, [%1];",                            \
                       "=" constraint(__old) : "l"(__at));                                         \
      return __old;                                                                                \
    }                                                                                              \
    static __WARPLIT_DEVICE void __store(volatile void *__at, Register __new, int __scope) {       \
      __WARPLIT_SCOPED(__WARPLIT_ASM, "st.relaxed", width " [%0], %1;", : "l"(__at),               \
                       constraint(__new));                                                         \
    }                                                                                              \
  };
__WARPLIT_BITS(1, unsigned char, unsigned, ".u8", "r")
__WARPLIT_BITS(2, unsigned short, unsigned short, ".b16", "h")
__WARPLIT_BITS(4, unsigned, unsigned, ".b32", "r")
__WARPLIT_BITS(8, unsigned long long, unsigned long long, ".b64", "l")
#undef __WARPLIT_BITS

#define __WARPLIT_WIDE_LOAD(start)                                                                 \
  __WARPLIT_ASM("{ .reg .b128 old;" start, ".b128 old, [%2]; mov.b128 {%0, %1}, old; }",           \
                "=l"(__old.__low), "=l"(__old.__high) : "l"(__at))
#define __WARPLIT_WIDE_STORE(start)                                                                \
  __WARPLIT_ASM("{ .reg .b128 new; mov.b128 new, {%1, %2};" start,                                 \
                ".b128 [%0], new; }", : "l"(__at), "l"(__new.__low), "l"(__new.__high))
template <> struct _Bits<16> {
  typedef _Wide _Result;
  static __WARPLIT_DEVICE _Wide __load(const volatile void *__at, int __scope) {
    _Wide __old;
    __WARPLIT_SCOPED(__WARPLIT_WIDE_LOAD, "ld.relaxed");
    return __old;
  }
  static __WARPLIT_DEVICE void __store(volatile void *__at, _Wide __new, int __scope) {
    __WARPLIT_SCOPED(__WARPLIT_WIDE_STORE, "st.relaxed");
  }
};
#undef __WARPLIT_WIDE_STORE
#undef __WARPLIT_WIDE_LOAD

#define __WARPLIT_UPDATE(name, _Result, kind, constraint)                                          \
  __WARPLIT_DEVICE _Result __##name(volatile void *__at, _Result __new, int __scope) {             \
    _Result __old;                                                                                 \
    __WARPLIT_SCOPED(__WARPLIT_ASM, "atom", "." #name kind " %0, [%1], %2;",                       \
                     "=" constraint(__old) : "l"(__at), constraint(__new));                        \
    return __old;                                                                                  \
  }
#define __WARPLIT_UNSIGNED(name, letter)                                                           \
  __WARPLIT_UPDATE(name, unsigned, "." letter "32", "r")                                           \
  __WARPLIT_UPDATE(name, unsigned long long, "." letter "64", "l")
__WARPLIT_UNSIGNED(exch, "b")
__WARPLIT_UNSIGNED(and, "b")
__WARPLIT_UNSIGNED(or, "b")
__WARPLIT_UNSIGNED(xor, "b")
__WARPLIT_UNSIGNED(add, "u")
__WARPLIT_UNSIGNED(min, "u")
__WARPLIT_UNSIGNED(max, "u")
__WARPLIT_UPDATE(add, int, ".s32", "r")
__WARPLIT_UPDATE(min, int, ".s32", "r")
__WARPLIT_UPDATE(max, int, ".s32", "r")
__WARPLIT_UPDATE(min, long long, ".s64", "l")
__WARPLIT_UPDATE(max, long long, ".s64", "l")
__WARPLIT_UPDATE(add, float, ".f32", "f")
__WARPLIT_UPDATE(add, double, ".f64", "d")
#undef __WARPLIT_UNSIGNED
#undef __WARPLIT_UPDATE

#define __WARPLIT_SWAP(_Result, width, constraint)                                                 \
  __WARPLIT_DEVICE _Result __swap(volatile void *__at, _Result __expected, _Result __new,          \
                                  int __scope) {                                                   \
    _Result __old;                                                                                 \
    __WARPLIT_SCOPED(__WARPLIT_ASM, "atom", ".cas" width " %0, [%1], %2, %3;",                     \
                     "=" constraint(__old) : "l"(__at), constraint(__expected),                    \
                     constraint(__new));                                                           \
    return __old;                                                                                  \
  }
__WARPLIT_SWAP(unsigned short, ".b16", "h")
__WARPLIT_SWAP(unsigned, ".b32", "r")
__WARPLIT_SWAP(unsigned long long, ".b64", "l")
#undef __WARPLIT_SWAP

__WARPLIT_DEVICE _Wide __exch(volatile void *__at, _Wide __new, int __scope) {
  _Wide __old;
  __WARPLIT_SCOPED(__WARPLIT_WIDE_EXCHANGE, "atom");
  return __old;
}
__WARPLIT_DEVICE _Wide __swap(volatile void *__at, _Wide __expected, _Wide __new, int __scope) {
  _Wide __old;
  __WARPLIT_SCOPED(__WARPLIT_WIDE_SWAP, "atom");
  return __old;
}

__WARPLIT_DEVICE bool operator==(_Wide __a, _Wide __b) {
  return __a.__low == __b.__low && __a.__high == __b.__high;
}

// An argument of this type is converted to what the pointer says.
template <class _Type> struct _Plain {
  typedef __remove_cv(_Type) _Result;
};
template <class _Type> using _Value = typename _Plain<_Type>::_Result;
template <class _Type> using _BitsOf = typename _Bits<sizeof(_Type)>::_Result;

// What the instructions of arithmetic take. They have no `long`.
template <class _Type> struct _Number {
  typedef _Type _Result;
};
template <> struct _Number<long> {
  typedef long long _Result;
};
template <> struct _Number<unsigned long> {
  typedef unsigned long long _Result;
};
template <class _Type> using _NumberOf = typename _Number<_Value<_Type>>::_Result;

template <class _Type> __WARPLIT_DEVICE _BitsOf<_Type> __read(const _Type *__from) {
  _BitsOf<_Type> __bits;
  __builtin_memcpy(&__bits, (const void *)__from, sizeof __bits);
  return __bits;
}
template <class _Type> __WARPLIT_DEVICE void __write(_Type *__to, _BitsOf<_Type> __bits) {
  __builtin_memcpy((void *)__to, &__bits, sizeof __bits);
}

} // namespace __warplit_atomic

#define __WARPLIT_GENERIC template <class _Type> __WARPLIT_DEVICE
#define __WARPLIT_VALUE __warplit_atomic::_Value<_Type>
#define __WARPLIT_ORDER int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM

__WARPLIT_DEVICE void __nv_atomic_thread_fence(__WARPLIT_ORDER) {
  __warplit_atomic::__fence(__order, __scope);
}

__WARPLIT_GENERIC void __nv_atomic_load(_Type *__at, __WARPLIT_VALUE *__result, __WARPLIT_ORDER) {
  using namespace __warplit_atomic;
  _Ordered __ordered(__order, __scope);
  __write(__result, _Bits<sizeof(_Type)>::__load(__at, __scope));
}
__WARPLIT_GENERIC __WARPLIT_VALUE __nv_atomic_load_n(_Type *__at, __WARPLIT_ORDER) {
  __WARPLIT_VALUE __result;
  __nv_atomic_load(__at, &__result, __order, __scope);
  return __result;
}

__WARPLIT_GENERIC void __nv_atomic_store(_Type *__at, const __WARPLIT_VALUE *__value,
                                         __WARPLIT_ORDER) {
  using namespace __warplit_atomic;
  __fence(__order, __scope);
  _Bits<sizeof(_Type)>::__store(__at, __read(__value), __scope);
}
__WARPLIT_GENERIC void __nv_atomic_store_n(_Type *__at, __WARPLIT_VALUE __value, __WARPLIT_ORDER) {
  __nv_atomic_store(__at, &__value, __order, __scope);
}

__WARPLIT_GENERIC void __nv_atomic_exchange(_Type *__at, const __WARPLIT_VALUE *__value,
                                            __WARPLIT_VALUE *__result, __WARPLIT_ORDER) {
  using namespace __warplit_atomic;
  _Ordered __ordered(__order, __scope);
  __write(__result, __exch(__at, __read(__value), __scope));
}
__WARPLIT_GENERIC __WARPLIT_VALUE __nv_atomic_exchange_n(_Type *__at, __WARPLIT_VALUE __value,
                                                         __WARPLIT_ORDER) {
  __nv_atomic_exchange(__at, &__value, &__value, __order, __scope);
  return __value;
}

__WARPLIT_GENERIC bool __nv_atomic_compare_exchange(_Type *__at, __WARPLIT_VALUE *__expected,
                                                    const __WARPLIT_VALUE *__value, bool,
                                                    int __success, __WARPLIT_ORDER) {
  using namespace __warplit_atomic;
  bool __both = __success == __NV_ATOMIC_RELEASE && __order != __NV_ATOMIC_RELAXED &&
                __order != __NV_ATOMIC_SEQ_CST;
  _Ordered __ordered(__both                ? __NV_ATOMIC_ACQ_REL
                     : __success > __order ? __success
                                           : __order,
                     __scope);
  _BitsOf<_Type> __wanted = __read(__expected);
  _BitsOf<_Type> __old = __swap(__at, __wanted, __read(__value), __scope);
  if (__old == __wanted)
    return true;
  __write(__expected, __old);
  return false;
}
__WARPLIT_GENERIC bool __nv_atomic_compare_exchange_n(_Type *__at, __WARPLIT_VALUE *__expected,
                                                      __WARPLIT_VALUE __value, bool __weak,
                                                      int __success, __WARPLIT_ORDER) {
  return __nv_atomic_compare_exchange(__at, __expected, &__value, __weak, __success, __order,
                                      __scope);
}

#define __WARPLIT_ARITHMETIC(name, instruction, Operand, sign)                                     \
  __WARPLIT_GENERIC __WARPLIT_VALUE __nv_atomic_fetch_##name(_Type *__at, __WARPLIT_VALUE __value, \
                                                             __WARPLIT_ORDER) {                    \
    using namespace __warplit_atomic;                                                              \
    _Ordered __ordered(__order, __scope);                                                          \
    return __warplit_atomic::instruction(__at, sign Operand<_Type>(__value), __scope);             \
  }                                                                                                \
  __WARPLIT_GENERIC void __nv_atomic_##name(_Type *__at, __WARPLIT_VALUE __value,                  \
                                            __WARPLIT_ORDER) {                                     \
    __nv_atomic_fetch_##name(__at, __value, __order, __scope);                                     \
  }
__WARPLIT_ARITHMETIC(add, __add, _NumberOf, +)
__WARPLIT_ARITHMETIC(sub, __add, _NumberOf, 0 -)
__WARPLIT_ARITHMETIC(min, __min, _NumberOf, +)
__WARPLIT_ARITHMETIC(max, __max, _NumberOf, +)
__WARPLIT_ARITHMETIC(and, __and, _BitsOf, +)
__WARPLIT_ARITHMETIC(or, __or, _BitsOf, +)
__WARPLIT_ARITHMETIC(xor, __xor, _BitsOf, +)

#undef __WARPLIT_ARITHMETIC
#undef __WARPLIT_ORDER
#undef __WARPLIT_VALUE
#undef __WARPLIT_GENERIC
#undef __WARPLIT_ASM
#undef __WARPLIT_SCOPED
