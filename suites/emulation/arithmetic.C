// Where a CPU's arithmetic differs from a GPU's, the result is the GPU's.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void integers(int least, int minus, float huge, unsigned word) {
  printf("%d %d %u\n", least / minus, (int)huge, (unsigned)-huge);
  printf("%x %x %x %d %d\n", __byte_perm(word, 0xff, 0x4012), __funnelshift_l(word, 1, 8), __brev(word), __ffs(word), __clz(word));
  printf("%d %d %llx %d %u\n", __mulhi(least, 6), __mul24(minus, 3), __umul64hi(~0ull, word), __dp4a((int)word, minus, 1), __usad(3, word, 1));
}
integers<<<1, 1>>>(1 << 31, -1, 1e20f, 0x01020304); cudaDeviceSynchronize();
// CHECK: -2147483648 2147483647 0{{$}}
// CHECK-NEXT: ff040302 101 20c04080 3 7{{$}}
// CHECK-NEXT: -3 -3 1020303 -9 16909058{{$}}
__global__ void rounding(float one, float three, double wide) {
  printf("%a %a %a\n", __fdiv_rd(one, three), __fdiv_ru(one, three), __dadd_ru(wide, 1e-30));
  printf("%d %d %d %a\n", __float2int_rn(2.5f * one), __float2int_rd(-one / 2), (int)roundf(2.5f * one), __int2float_rz(0x7fffffff * (int)one));
  printf("%x %x %x %x\n", __half_as_ushort(__float2half_rd(one / three)), __half_as_ushort(__float2half_ru(one / three)),
         __bfloat16_as_ushort(__float2bfloat16(one / three)), __bfloat16_as_ushort(__float2bfloat16_rz(one / three)));
  printf("%.5f %.5f %.9f %.9f %.9f\n", expf(one), sinf(1e9f * one), cos(1e22 * wide), erf(wide), pow(2 * wide, 0.5));
}
rounding<<<1, 1>>>(1, 3, 1); cudaDeviceSynchronize();
// CHECK-NEXT: 0x1.555554p-2 0x1.555556p-2 0x1.0000000000001p+0{{$}}
// CHECK-NEXT: 2 -1 3 0x1.fffffep+30{{$}}
// CHECK-NEXT: 3555 3556 3eab 3eaa{{$}}
// CHECK-NEXT: 2.71828 0.54584 0.523214785 0.842700793 1.414213562{{$}}
__global__ void formats(const char *none) { printf("[%5s|%-4d|%c|%lld|%+.1e|%%|%s]\n", "ab", 7, 'x', -(1ll << 40), 1234.5, none); }
formats<<<1, 1>>>(nullptr); cudaDeviceSynchronize();
// CHECK-NEXT: [   ab|7   |x|-1099511627776|+1.2e+03|%|(null)]
__global__ void packed(unsigned a, unsigned b) {
  printf("%x %x %x %x %x\n", __vadd4(a, b), __vaddus4(a, b), __vmaxs2(a, b), __vsadu4(a, b), __vcmpgtu4(a, b));
  printf("%d %d\n", __dp2a_lo(0x2ffff, 0x0403, 1), __dp2a_hi(0x20001u, a, 0u));
}
packed<<<1, 1>>>(0xf0100203, 0x20100401); cudaDeviceSynchronize();
// CHECK-NEXT: 10200604 ff200604 20100401 d4 ff0000ff{{$}}
// CHECK-NEXT: 6 496{{$}}

// expected-no-diagnostics
