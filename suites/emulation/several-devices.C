// Each device has its own memory, variables, streams and faults. The codes are the runtime manual's.
// RUN: cat %s | env -u CUDA_VISIBLE_DEVICES WARPLIT_CPU_DEVICES=3 %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include <cstdio>
#include "../Inputs/cell.cuh"
__device__ int own = 1;
__managed__ int common = 0;
__global__ void add(int *to, int value) { *to += value; }
__global__ void count(int value) { own += value, common += value; }
int number, *first = allocate<int>(1), *second;
cudaMemset(first, 0, 4);
cudaGetDeviceCount(&number);
number
// CHECK: (int) 3{{$}}

for (int device = 0; device < 3; device++) { cudaSetDevice(device); count<<<1, 1>>>(10 * device); cudaDeviceSynchronize(); }
for (int device = 0; device < 3; device++) { cudaSetDevice(device); cudaMemcpyFromSymbol(&number, own, 4); printf("%d ", number); }
printf("%d\n", common);
// CHECK-NEXT: {{^}}1 11 21 30{{$}}

// A stream and an event belong to the device that was current when they were made.
cudaStream_t stream; cudaEvent_t event; cudaPointerAttributes where;
cudaSetDevice(1); cudaStreamCreate(&stream); cudaEventCreate(&event); cudaMalloc(&second, 4);
cudaSetDevice(0); cudaStreamGetDevice(stream, &number); cudaPointerGetAttributes(&where, second);
add<<<1, 1, 0, stream>>>(first, 1);
printf("%d %d %d ", number, where.device, cudaGetLastError()); printf("%d\n", cudaEventRecord(event, 0));
// CHECK-NEXT: {{^}}1 1 400 400{{$}}

// Copies need no peer access, and an event orders two devices.
add<<<1, 1>>>(first, 5);
cudaMemcpyPeer(second, 1, first, 0, 4);
cudaSetDevice(1); add<<<1, 1, 0, stream>>>(second, 1); cudaEventRecord(event, stream);
cudaSetDevice(0); cudaStreamWaitEvent(0, event); cudaMemcpyPeerAsync(first, 0, second, 1, 4);
fetch(first)
// CHECK-NEXT: (int) 6{{$}}

cudaDeviceCanAccessPeer(&number, 0, 1);
printf("%d %d ", number, cudaDeviceDisablePeerAccess(1)); printf("%d ", cudaDeviceEnablePeerAccess(1, 0)); printf("%d\n", cudaDeviceEnablePeerAccess(1, 0));
// CHECK-NEXT: {{^}}1 705 0 704{{$}}
add<<<1, 1>>>(second, 1);
fetch(second)
// CHECK-NEXT: (int) 7{{$}}

// Access goes one way, and a fault stays on its device until that is reset.
cudaSetDevice(1);
// expected-error-re@+1 {{read 4 bytes at offset 0 of the 4-byte allocation made at {{.*}}, which is on device 0; device 1 has no access to it}}
add<<<1, 1>>>(first, 1);
printf("%d ", cudaDeviceSynchronize()); cudaSetDevice(0); printf("%d\n", cudaDeviceSynchronize());
// CHECK-NEXT: {{^}}700 0{{$}}
cudaSetDevice(1); cudaDeviceReset(); cudaMemcpyFromSymbol(&number, own, 4);
printf("%d %d %d\n", number, cudaFree(second), fetch(first));
// CHECK-NEXT: {{^}}1 1 6{{$}}

// A pool has its own list of the devices that may use it.
cudaMemPool_t pool; int *pooled;
cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 2}, cudaMemAccessFlagsProtReadWrite};
cudaMallocAsync(&pooled, 4, 0); cudaMemset(pooled, 0, 4); cudaDeviceSynchronize();
cudaDeviceGetMemPool(&pool, 1); cudaMemPoolSetAccess(pool, &access, 1);
cudaSetDevice(2); add<<<1, 1>>>(pooled, 8);
fetch(pooled)
// CHECK-NEXT: (int) 8{{$}}

// Work on two devices has no order unless it is given one.
cudaSetDevice(1); add<<<1, 1>>>(pooled, 1); cudaSetDevice(2); cudaDeviceSynchronize();
// expected-error@+1 {{race}}
add<<<1, 1>>>(pooled, 1);
cudaSetDevice(0); cudaDeviceEnablePeerAccess(1, 0);
// expected-error@+1 {{which is on device 1; device 0 has no access to it}}
add<<<1, 1>>>(pooled, 1);
cudaDeviceSynchronize();
