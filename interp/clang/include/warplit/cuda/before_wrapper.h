// Sets aside the parts of Clang's CUDA headers that we replace. after_wrapper.h undoes the macros.
#pragma once
#pragma clang system_header

// Its cached loads and vector atomics hide their effects on memory from the optimiser.
#define __CLANG_CUDA_INTRINSICS_H__

// Its reads of surfaces do so too, and two of them would merge across a write.
#pragma push_macro("asm")
#define asm(...) __asm__ volatile(__VA_ARGS__)

// Clang's clock() has 32 bits, and nvcc's 64.
#define clock __warplit_short_clock

// LLVM compares these as signed numbers.
#define __WARPLIT_ATOMIC(builtin, instruction, Type, constraint)                                   \
  __attribute__((device, always_inline)) inline Type __warplit_##builtin(Type *__at, Type __new) { \
    Type __old;                                                                                    \
    __asm__ volatile(instruction " %0, [%1], %2;"                                                  \
                     : "=" constraint(__old)                                                       \
                     : "l"(__at), constraint(__new)                                                \
                     : "memory");                                                                  \
    return __old;                                                                                  \
  }
#define __WARPLIT_UNSIGNED(scope, operation)                                                       \
  __WARPLIT_ATOMIC(scope##_##operation, "atom." #scope "." #operation ".u32", unsigned, "r")       \
  __WARPLIT_ATOMIC(scope##_##operation, "atom." #scope "." #operation ".u64", unsigned long long,  \
                   "l")
__WARPLIT_UNSIGNED(cta, min)
__WARPLIT_UNSIGNED(cta, max)
__WARPLIT_UNSIGNED(sys, min)
__WARPLIT_UNSIGNED(sys, max)
#undef __WARPLIT_UNSIGNED
#undef __WARPLIT_ATOMIC
#define __nvvm_atom_cta_min_gen_ui __warplit_cta_min
#define __nvvm_atom_cta_max_gen_ui __warplit_cta_max
#define __nvvm_atom_sys_min_gen_ui __warplit_sys_min
#define __nvvm_atom_sys_max_gen_ui __warplit_sys_max
#define __nvvm_atom_cta_min_gen_ull __warplit_cta_min
#define __nvvm_atom_cta_max_gen_ull __warplit_cta_max
#define __nvvm_atom_sys_min_gen_ull __warplit_sys_min
#define __nvvm_atom_sys_max_gen_ull __warplit_sys_max

// Clang's atomicCAS comes with a fence across the whole system, and nvcc's with none.
#define __WARPLIT_SWAP(instruction, Type, constraint)                                              \
  __attribute__((device, always_inline)) inline Type __warplit_swap(Type *__at, Type __expected,   \
                                                                    Type __new) {                  \
    Type __old;                                                                                    \
    __asm__ volatile(instruction " %0, [%1], %2, %3;"                                              \
                     : "=" constraint(__old)                                                       \
                     : "l"(__at), constraint(__expected), constraint(__new)                        \
                     : "memory");                                                                  \
    return __old;                                                                                  \
  }
__WARPLIT_SWAP("atom.cas.b16", unsigned short, "h")
__WARPLIT_SWAP("atom.cas.b32", int, "r")
__WARPLIT_SWAP("atom.cas.b64", long long, "l")
#undef __WARPLIT_SWAP
#define __nvvm_atom_cas_gen_us __warplit_swap
#define __nvvm_atom_cas_gen_i __warplit_swap
#define __nvvm_atom_cas_gen_ll __warplit_swap
