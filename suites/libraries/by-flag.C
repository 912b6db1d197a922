// A toolkit's library loads by -l and by .L.
// RUN: cat %s | %cling -x cuda -lcurand -Xclang -verify 2>&1 | FileCheck %s
// RUN: echo '.L libcurand' | cat - %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-hardware, curand

#include <curand.h>
#include "../Inputs/cell.cuh"
float *sample = allocate<float>();
curandGenerator_t generator;
curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
(int)curandGenerateUniform(generator, sample, 1)
// CHECK: (int) 0
fetch(sample) > 0 && fetch(sample) <= 1
// CHECK-NEXT: (bool) true

// expected-no-diagnostics
