// The __nv_atomic_ functions take a memory order and a scope.
// RUN: cat %s | %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime
__managed__ int sum, least, lock, guarded, seen;
__managed__ unsigned long bits;
__managed__ double real;
__managed__ char flag;
__global__ void run() {
  int t = threadIdx.x;
  __nv_atomic_add(&sum, t, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_fetch_min(&least, -t, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_or(&bits, 1ul << t, __NV_ATOMIC_SEQ_CST);
  __nv_atomic_sub(&real, 0.5, __NV_ATOMIC_RELAXED);
  for (int open = 0; !__nv_atomic_compare_exchange_n(&lock, &open, 1, false, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELAXED);)
    open = 0;
  if (++guarded == 64) __nv_atomic_store_n(&flag, 7, __NV_ATOMIC_RELEASE);
  __nv_atomic_exchange_n(&lock, 0, __NV_ATOMIC_RELEASE);
  __syncthreads();
  if (t == 0) seen = __nv_atomic_load_n(&flag, __NV_ATOMIC_ACQUIRE);
}
run<<<1, 64>>>(); cudaDeviceSynchronize();
printf("%d %d %lx %g %d %d\n", sum, least, bits, real, guarded, seen);
// CHECK: 2016 -63 ffffffffffffffff -32 64 7
