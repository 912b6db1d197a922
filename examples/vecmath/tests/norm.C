// RUN: cat %s | %cling -x cuda | FileCheck %s
#include <vecmath.h>
#include "Inputs/upload.h"

float *x = upload(std::vector<float>(1000, 0.1f));
vecmath::norm(1000, x)
// CHECK: (float) [[~3.16228 +- 0.01%]]f

template <class F> __global__ void each(F f) { f(threadIdx.x); }
each<<<1, 2>>>([x = x] __device__(int i) { x[i] = 3 + i; });
.p x[0:3]
// CHECK: { 3.0f, 4.0f, 0.1f }
vecmath::norm(2, x)
// CHECK: (float) [[~5 +- 1e-6]]f
