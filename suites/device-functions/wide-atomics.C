// Atomic operations on 16 bytes, and aligned allocation in a kernel.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated || sm_90-or-newer
struct alignas(16) Pair { long a, b; };
__managed__ Pair cell = {1, 2};
__global__ void run() {
  Pair missed = atomicCAS(&cell, Pair{1, 3}, Pair{8, 8}), swapped = atomicCAS(&cell, Pair{1, 2}, Pair{3, 4});
  Pair old = atomicExch(&cell, Pair{5, 6}), now;
  __nv_atomic_load(&cell, &now, __NV_ATOMIC_ACQUIRE);
  __nv_atomic_store(&cell, &old, __NV_ATOMIC_RELEASE);
  printf("%ld %ld %ld %ld\n", missed.b, swapped.a, old.b, now.b);
  void *block = __nv_aligned_device_malloc(10, 2048);
  printf("%d\n", block && (size_t)block % 2048 == 0);
}
run<<<1, 1>>>(); cudaDeviceSynchronize();
// CHECK: 2 1 4 6
// CHECK-NEXT: 1
cell.b
// CHECK-NEXT: (long) 4
