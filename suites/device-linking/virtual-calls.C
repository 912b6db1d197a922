// One kernel builds an object, and a kernel of another input calls it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include "../Inputs/cell.cuh"
int *cell = allocate<int>();
struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~Shape() {}
};
Shape **shape = allocate<Shape *>();
__global__ void measure(int *out, Shape **shape) { *out = (*shape)->area(); delete *shape; }

struct Square : Shape { int side = 6; __device__ int area() const override { return side * side; } };
__global__ void makeSquare(Shape **shape) { *shape = new Square; }
makeSquare<<<1, 1>>>(shape);
measure<<<1, 1>>>(cell, shape);
fetch(cell)
// CHECK: (int) 36{{$}}

struct Dot : Shape { __device__ int area() const override { return 1; } };
__global__ void makeDot(Shape **shape) { *shape = new Dot; }
makeDot<<<1, 1>>>(shape);
measure<<<1, 1>>>(cell, shape);
fetch(cell)
// CHECK-NEXT: (int) 1{{$}}

// expected-no-diagnostics
