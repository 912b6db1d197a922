// __nv_bswap32 works on both sides, though libdevice lacks it.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ unsigned r;
__global__ void k(unsigned v) { r = __nv_bswap32(v); }
k<<<1, 1>>>(1); cudaDeviceSynchronize();
r
// CHECK: (unsigned int) 16777216{{$}}
__nv_bswap16(0x0102)
// CHECK: (unsigned short) 513{{$}}
