// .ptx and .ir print one definition, or all.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

template <class T> __global__ void twice(T *value) { *value += *value; }
template __global__ void twice(double *);
__global__ void other(float *value) { *value = sinf(*value); }

.ptx twice
// CHECK: .entry _Z5twiceIdEvPT_(
// CHECK-NOT: .entry
// CHECK: add.f64
.ir other
// CHECK: define {{.*}}ptx_kernel void @_Z5otherPf(
.ptx
// CHECK-DAG: .entry _Z5twiceIdEvPT_(
// CHECK-DAG: .entry _Z5otherPf(
.ir nothing // expected-error {{there is no code for 'nothing'}}
