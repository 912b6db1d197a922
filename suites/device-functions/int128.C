// A kernel converts and divides __int128 as the host does.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
#include <string.h>
typedef __int128 Wide;
typedef unsigned __int128 Unsigned;
struct Results { Wide quotient, remainder, back, narrow; Unsigned up, positive; double real, big; float small, large; long padding; };
__host__ __device__ void compute(Wide a, Wide b, Results *out) {
  *out = {a / b, a % b, Wide(double(a / 2) / 4), Wide(float(a / 2) / 4), Unsigned(a) / Unsigned(b),
          Unsigned(double(Unsigned(a) / 2)), double(a), double(Unsigned(a)), float(a), float(Unsigned(a)), 0};
}
const int count = 1024;
__managed__ Wide numbers[count + 1];
__managed__ Results got[count];
__global__ void run() { int i = blockIdx.x * 64 + threadIdx.x; compute(numbers[i], numbers[i + 1], got + i); }
Unsigned seed = 1;
for (int i = 0; i <= count; ++i) {
  seed = seed * 0x9e3779b97f4a7c15ull + 12345;
  // Every fourth lies on a tie between two doubles, or just past it.
  Wide size = i % 4 ? Wide(seed >> (1 + i % 127)) | 2 : (Wide((1ll << 53) + 1) << i % 73) + i / 4 % 2;
  numbers[i] = i % 3 ? size : -size;
}
run<<<count / 64, 64>>>(); cudaDeviceSynchronize();
int same = 0;
for (int i = 0; i < count; ++i) {
  Results wanted;
  compute(numbers[i], numbers[i + 1], &wanted);
  same += !memcmp(&wanted, got + i, sizeof wanted);
}
same
// CHECK: (int) 1024{{$}}
