// The device functions that Clang's CUDA headers lack or get wrong.
#pragma once
#pragma clang system_header

#pragma pop_macro("asm")
#undef clock
#undef __nvvm_atom_cta_min_gen_ui
#undef __nvvm_atom_cta_max_gen_ui
#undef __nvvm_atom_sys_min_gen_ui
#undef __nvvm_atom_sys_max_gen_ui
#undef __nvvm_atom_cta_min_gen_ull
#undef __nvvm_atom_cta_max_gen_ull
#undef __nvvm_atom_sys_min_gen_ull
#undef __nvvm_atom_sys_max_gen_ull
#undef __nvvm_atom_cas_gen_us
#undef __nvvm_atom_cas_gen_i
#undef __nvvm_atom_cas_gen_ll

#define __WARPLIT_DEVICE __device__ inline __attribute__((always_inline))

// Of Clang's intrinsics we want the oldest alone: the warp functions and address conversions.
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 300
#undef __CLANG_CUDA_INTRINSICS_H__
#include <__clang_cuda_intrinsics.h>
#pragma pop_macro("__CUDA_ARCH__")

#include <warplit/cuda/device_atomics.h>
#include <warplit/cuda/device_builtins.h>
#include <warplit/cuda/device_math.h>

// The later ones are the toolkit's own, on top of the built-in functions that nvcc has.
#undef __SM_32_INTRINSICS_H__
#undef __SM_32_INTRINSICS_HPP__
#pragma push_macro("__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__")
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <sm_32_intrinsics.h>

#include <crt/sm_70_rt.h>
#include <crt/sm_80_rt.h>
#include <crt/sm_90_rt.h>
#if __has_include(<crt/sm_100_rt.h>)
#include <crt/sm_100_rt.h>
#endif
#pragma pop_macro("__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__")

// The device runtime's header declares these templates, and leaves their bodies to nvcc.
template <typename T> static __WARPLIT_DEVICE cudaError_t cudaMalloc(T **__made, size_t __size) {
  return cudaMalloc((void **)(void *)__made, __size);
}
template <typename T>
static __WARPLIT_DEVICE cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *__found,
                                                          T *__kernel) {
  return cudaFuncGetAttributes(__found, (const void *)__kernel);
}
template <typename T>
static __WARPLIT_DEVICE cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *__blocks,
                                                                                  T __kernel,
                                                                                  int __threads,
                                                                                  size_t __shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__blocks, (const void *)__kernel, __threads,
                                                       __shared);
}
template <typename T>
static __WARPLIT_DEVICE cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *__blocks, T __kernel, int __threads, size_t __shared, unsigned __flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(__blocks, (const void *)__kernel,
                                                                __threads, __shared, __flags);
}

// Cooperative groups offer clusters only to a compiler that says it has them.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// Clang would ignore these. Its annotations reach the IR, where they become attributes.
#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim", ##__VA_ARGS__)))
#undef __maxnreg__
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))

#undef __WARPLIT_DEVICE
