// A file sees nvcc's macros and not Clang's `__CUDA__`, which the script's own lines still do.
// RUN: cat %s | %cling -x cuda
// RUN: %warplit run -fsyntax-only %S/Inputs/macros.cu
// RUN: not %warplit run -fsyntax-only --cuda-rules=clang %S/Inputs/macros.cu
// REQUIRES: cuda-toolkit
// Only Clang defines that macro.
// UNSUPPORTED: compiler-nvcc
#include "Inputs/macros.cu"
static_assert(__CUDA__);
