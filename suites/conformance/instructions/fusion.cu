// Which products are fused with their sums. Each expression is a function of its own, so that it
// shares no product with another.
#include "Inputs/sweep.cuh"

#define FUNCTION(name, ...)                                                                        \
  template <class T> __device__ __noinline__ T name(T a, T b, T c) { __VA_ARGS__; }
FUNCTION(product_first, return a * b + c)
FUNCTION(product_last, return c - a * b)
FUNCTION(sum_of_products, return a * b + c * c)
FUNCTION(difference_of_products, return a * b - c * c)
FUNCTION(three_products, return a * b + b * c + c * a)
FUNCTION(in_two_sums, T product = a * b; return (product + c) / (a - product))
FUNCTION(also_needed_rounded, T product = a * b; return (product + c) / product)
FUNCTION(negated, T product = -(a * b); return product + c)

#define BOTH(name) CPP3(f32, f32, f32, f32, name(a, b, c)) CPP3(f64, f64, f64, f64, name(a, b, c)) ANY_NAN(f64)

SWEEP {
  BOTH(product_first) BOTH(product_last) BOTH(sum_of_products) BOTH(difference_of_products)
  BOTH(three_products) BOTH(in_two_sums) BOTH(also_needed_rounded) BOTH(negated)
}
