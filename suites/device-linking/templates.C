// Templates, specialisations and functors, each from an input of its own.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();

template <class T> __device__ __noinline__ T weigh(T x) { return x * 2; }
template <> __device__ __noinline__ char weigh(char) { return 9; }
template <class T> __global__ void apply(int *out, T x) { *out = weigh(x); }
apply<<<1, 1>>>(cell, 21);
fetch(cell)
// CHECK: (int) 42{{$}}
apply<<<1, 1>>>(cell, 'a');
fetch(cell)
// CHECK-NEXT: (int) 9{{$}}

struct Add { int n; __device__ int operator()(int x) const; };
template <class F> __global__ void call(int *out, F f) { *out = f(*out); }
__device__ int Add::operator()(int x) const { return x + n; }
call<<<1, 1>>>(cell, Add{30});
fetch(cell)
// CHECK-NEXT: (int) 39{{$}}

// An inline function and a template may follow their caller too.
__device__ inline int lateInline();
template <int N> __device__ int lateTemplate();
__global__ void early(int *out) { *out = lateInline() + lateTemplate<5>(); }
__device__ inline int lateInline() { return 100; }
template <int N> __device__ int lateTemplate() { return N; }
early<<<1, 1>>>(cell);
fetch(cell)
// CHECK-NEXT: (int) 105{{$}}

// expected-no-diagnostics
