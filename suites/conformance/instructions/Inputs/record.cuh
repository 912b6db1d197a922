// What the conformance programs share. With no argument a program prints a digest of each
// instruction's results. With one it prints the values behind the digests whose names hold it.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>

using u8 = unsigned char;
using s8 = signed char;
using u16 = unsigned short;
using s16 = short;
using u32 = unsigned;
using s32 = int;
using u64 = unsigned long long;
using s64 = long long;
using f32 = float;
using f64 = double;

template <class To, class From> __host__ __device__ To bit_cast(From from) {
  To to;
  memcpy((void *)&to, &from, sizeof to);
  return to;
}

// SplitMix64's mixing function.
inline u64 mix(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

struct Random {
  u64 state;
  u64 next() { return mix(state += 0x9e3779b97f4a7c15); }
  u32 below(u32 bound) { return next() % bound; }
};

struct Digest {
  u64 state = 0;
  void add(u64 value) { state = mix(state + value + 1); }
  void print(const char *name) const { printf("%08x %s\n", u32(state), name); }
};

// The widths of a floating-point format's fields.
struct Format {
  int exponent, fraction;
  int bias() const { return (1 << (exponent - 1)) - 1; }
  u64 sign() const { return 1ull << (exponent + fraction); }
  u64 infinity() const { return sign() - (1ull << fraction); }
  // The nearest power of two that is finite, or zero.
  u64 power(int n) const {
    int field = n + bias();
    return u64(field < 0 ? 0 : field > 2 * bias() ? 2 * bias() : field) << fraction;
  }
};

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorName(status));
  exit(1);
}

// Zeros that both sides can reach.
template <class T> T *managed(size_t count) {
  T *all;
  check(cudaMallocManaged(&all, count * sizeof(T)));
  memset((void *)all, 0, count * sizeof(T));
  return all;
}

inline void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}
