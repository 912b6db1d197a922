// Precedes all CUDA code, as cuda_runtime.h does under nvcc.
#pragma once
#pragma clang system_header

#include <warplit/cuda/before_wrapper.h>

// Clang's coordinates are empty objects that cannot be copied. Ours have nvcc's types.
#define threadIdx __clang_threadIdx
#define blockIdx __clang_blockIdx
#define blockDim __clang_blockDim
#define gridDim __clang_gridDim
#include <__clang_cuda_builtin_vars.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
extern const __attribute__((device, weak)) uint3 threadIdx, blockIdx;
extern const __attribute__((device, weak)) dim3 blockDim, gridDim;

// Clang's <new> adds the device's operators, which call its malloc. cuda_runtime.h would include it
// before that is declared, so the operators are held back until the end.
#define __CUDACC__
#include <new>
#undef __CUDACC__
#define __CLANG_CUDA_WRAPPERS_NEW

// The wrapper would include this header of cuRAND, to make it declare Clang's coordinates.
#define CURAND_MTGP32_KERNEL_H
#include <__clang_cuda_runtime_wrapper.h>
#undef CURAND_MTGP32_KERNEL_H
#undef __CLANG_CUDA_WRAPPERS_NEW
#include <new>

#include <warplit/cuda/after_wrapper.h>

// Scripts may use printf with no #include, though nvcc 13 asks for one.
extern "C" int printf(const char *, ...);
// Clang knows the `managed` attribute in HIP alone.
#undef __managed__
#define __managed__ __attribute__((device, annotate("warplit.managed")))
