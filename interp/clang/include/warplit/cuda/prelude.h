// Precedes all CUDA code, as cuda_runtime.h does under nvcc.
#pragma once
#pragma clang system_header

#include <warplit/cuda/before_wrapper.h>

#include <__clang_cuda_runtime_wrapper.h>

#include <warplit/cuda/after_wrapper.h>
