// nvcc 13.0 accepts all of this as one file, and Clang's own rules reject it.
// RUN: %warplit run -x cu -w %s | FileCheck %s
// RUN: not %warplit run -x cu --cuda-rules=clang %s
// REQUIRES: cuda-runtime
#include <cstdio>
#define UNROLL #pragma unroll
#define TWICE(...) __VA_ARGS__ __VA_ARGS__

template <class T> struct Slot {
  T value = 5;
  __host__ __device__ T get() const;
};
template <class T> T Slot<T>::get() const { return value; }

__device__ int later(int);
int later(int n) { return n + 1; }

template <class T> __device__ unsigned sumOf(const T &axes) { return axes.x + axes.y + axes.z; }
__shared__ Slot<int> everywhere;
template <bool Up> struct Step { static constexpr char name[] = {Up ? 'a' : 's', Up ? 'd' : 'u', Up ? 'd' : 'b', 0}; };

template <class T> __global__ void run(int *out, long wide) {
  __shared__ Slot<T> slots[2];
  auto own = threadIdx;
  own.x += 10;
  slots[1].value = everywhere.value = sumOf(own) + sumOf(blockDim);
  out[0] = slots[1].get() + everywhere.get();
  int narrow[] = {wide};
  UNROLL
  for (int i = 0; i < 2; ++i)
    out[1] += narrow[0];
  TWICE(
#pragma unroll
      for (int i = 0; i < 2; ++i) out[2] = later(out[2]);)
  asm("{ .reg .s32 lanes; mov.s32 lanes, %ntid.x; %1.s32 %0, %2, lanes; }"
      : "=r"(out[3])
      : "C"(Step<sizeof(T) == 1>::name), "r"(43));
}

int main() {
  int *out;
  cudaMallocManaged(&out, 4 * sizeof *out);
  memset(out, 0, 4 * sizeof *out);
  run<int><<<1, 1>>>(out, 21);
  cudaDeviceSynchronize();
  printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
  // CHECK: {{^}}26 42 4 42{{$}}
  printf("%u %g %g %g %g %.6f %.6f\n", max(-1, 1u), min(NAN, 2.f), rsqrtf(4), sinpi(0.5), cospif(1),
         erfinv(0.5), normcdfinv(0.975));
  // CHECK-NEXT: {{^}}4294967295 2 0.5 1 -1 0.476936 1.959964{{$}}
  return time(nullptr) < 0;
}
