// The functions that are built into nvcc, and that the toolkit's headers call.
#pragma once
#pragma clang system_header

// The host's too, in case <time.h> was read while before_wrapper.h hid the name.
extern "C" clock_t clock() __THROW;
static __WARPLIT_DEVICE clock_t clock() { return __nvvm_read_ptx_sreg_clock64(); }
namespace std {
using ::clock;
}

// Clang's wrapper leaves these to the device alone.
inline unsigned short __nv_bswap16(unsigned short __x) { return __builtin_bswap16(__x); }
inline unsigned __nv_bswap32(unsigned __x) { return __builtin_bswap32(__x); }
inline unsigned long long __nv_bswap64(unsigned long long __x) { return __builtin_bswap64(__x); }

extern "C" {
__WARPLIT_DEVICE unsigned short __nv_bswap16_impl(unsigned short __x) {
  return __builtin_bswap16(__x);
}
__WARPLIT_DEVICE unsigned __nv_bswap32_impl(unsigned __x) { return __builtin_bswap32(__x); }
__WARPLIT_DEVICE unsigned long long __nv_bswap64_impl(unsigned long long __x) {
  return __builtin_bswap64(__x);
}

__device__ void *__cuda_syscall_aligned_malloc(size_t, size_t);
__WARPLIT_DEVICE void *__nv_aligned_device_malloc(size_t __size, size_t __alignment) {
  return __cuda_syscall_aligned_malloc(__size, __alignment);
}

// The host side parses the toolkit's declarations alone.
#if __CUDA_ARCH__ >= 700
__WARPLIT_DEVICE unsigned __nv_isGridConstant_impl(const void *__at) {
  unsigned __answer;
  __asm__("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
          : "=r"(__answer)
          : "l"(__at));
  return __answer;
}

__WARPLIT_DEVICE unsigned __match32_any_sync(unsigned __mask, unsigned __value) {
  return __nvvm_match_any_sync_i32(__mask, __value);
}
__WARPLIT_DEVICE unsigned __match64_any_sync(unsigned __mask, unsigned long long __value) {
  return __nvvm_match_any_sync_i64(__mask, __value);
}
__WARPLIT_DEVICE unsigned __match32_all_sync(unsigned __mask, unsigned __value, int *__all) {
  return __nvvm_match_all_sync_i32p(__mask, __value, __all);
}
__WARPLIT_DEVICE unsigned __match64_all_sync(unsigned __mask, unsigned long long __value,
                                             int *__all) {
  return __nvvm_match_all_sync_i64p(__mask, __value, __all);
}
#endif

#if __CUDA_ARCH__ >= 800
#define __WARPLIT_REDUCE(name, Type, builtin)                                                      \
  __WARPLIT_DEVICE Type __reduce_##name##_impl(unsigned __mask, Type __value) {                    \
    return __nvvm_redux_sync_##builtin(__value, __mask);                                           \
  }
__WARPLIT_REDUCE(add_sync_unsigned, unsigned, add)
__WARPLIT_REDUCE(min_sync_unsigned, unsigned, umin)
__WARPLIT_REDUCE(max_sync_unsigned, unsigned, umax)
__WARPLIT_REDUCE(and_sync_unsigned, unsigned, and)
__WARPLIT_REDUCE(or_sync_unsigned, unsigned, or)
__WARPLIT_REDUCE(xor_sync_unsigned, unsigned, xor)
__WARPLIT_REDUCE(add_sync_signed, int, add)
__WARPLIT_REDUCE(min_sync_signed, int, min)
__WARPLIT_REDUCE(max_sync_signed, int, max)
#undef __WARPLIT_REDUCE

#define __WARPLIT_COPY(size)                                                                       \
  __WARPLIT_DEVICE void __nv_memcpy_async_shared_global_##size##_impl(                             \
      void *__to, const void *__from, unsigned __given) {                                          \
    __nvvm_cp_async_ca_shared_global_##size(                                                       \
        (__attribute__((address_space(3))) void *)__to,                                            \
        (__attribute__((address_space(1))) const void *)__from, __given);                          \
  }
__WARPLIT_COPY(4)
__WARPLIT_COPY(8)
__WARPLIT_COPY(16)
#undef __WARPLIT_COPY

// The property is a hint for the cache, which LLVM cannot attach to a pointer.
__WARPLIT_DEVICE void *__nv_associate_access_property_impl(const void *__at, unsigned long long) {
  return const_cast<void *>(__at);
}
#endif

#if __CUDA_ARCH__ >= 900
__WARPLIT_DEVICE unsigned __nv_isClusterShared_impl(const void *__at) {
  return __nvvm_isspacep_shared_cluster(__at);
}
__WARPLIT_DEVICE void *__nv_cluster_map_shared_rank_impl(const void *__at, unsigned __rank) {
  return __nvvm_mapa(const_cast<void *>(__at), __rank);
}
__WARPLIT_DEVICE unsigned __nv_cluster_query_shared_rank_impl(const void *__at) {
  return __nvvm_getctarank(const_cast<void *>(__at));
}
__WARPLIT_DEVICE unsigned __nv_clusterDimIsSpecifed_impl() { return __nvvm_is_explicit_cluster(); }
__WARPLIT_DEVICE unsigned __nv_clusterRelativeBlockRank_impl() {
  return __nvvm_read_ptx_sreg_cluster_ctarank();
}
__WARPLIT_DEVICE unsigned __nv_clusterSizeInBlocks_impl() {
  return __nvvm_read_ptx_sreg_cluster_nctarank();
}
__WARPLIT_DEVICE void __nv_cluster_barrier_arrive_impl() { __nvvm_barrier_cluster_arrive(); }
__WARPLIT_DEVICE void __nv_cluster_barrier_arrive_relaxed_impl() {
  __nvvm_barrier_cluster_arrive_relaxed();
}
__WARPLIT_DEVICE void __nv_cluster_barrier_wait_impl() { __nvvm_barrier_cluster_wait(); }
__WARPLIT_DEVICE void __nv_threadfence_cluster_impl() { __nvvm_fence_sc_cluster(); }

#define __WARPLIT_TRIPLE(name, special)                                                            \
  __WARPLIT_DEVICE void __nv_##name##_impl(unsigned *__x, unsigned *__y, unsigned *__z) {          \
    *__x = __nvvm_read_ptx_sreg_##special##_x();                                                   \
    *__y = __nvvm_read_ptx_sreg_##special##_y();                                                   \
    *__z = __nvvm_read_ptx_sreg_##special##_z();                                                   \
  }
__WARPLIT_TRIPLE(clusterDim, cluster_nctaid)
__WARPLIT_TRIPLE(clusterRelativeBlockIdx, cluster_ctaid)
__WARPLIT_TRIPLE(clusterGridDimInClusters, nclusterid)
__WARPLIT_TRIPLE(clusterIdx, clusterid)
#undef __WARPLIT_TRIPLE
#endif

#if __CUDA_ARCH__ >= 1000
#define __WARPLIT_BITS(pair) "l"(__builtin_bit_cast(unsigned long long, pair))
#define __WARPLIT_PAIRWISE(instruction, ...)                                                       \
  unsigned long long __bits;                                                                       \
  __asm__(instruction : "=l"(__bits) : __VA_ARGS__);                                               \
  return __builtin_bit_cast(float2, __bits);
#define __WARPLIT_ROUNDED(suffix, mode)                                                            \
  __WARPLIT_DEVICE float2 __fadd2_##suffix##_impl(float2 __a, float2 __b){__WARPLIT_PAIRWISE(      \
      "add." mode ".f32x2 %0, %1, %2;", __WARPLIT_BITS(__a),                                       \
      __WARPLIT_BITS(__b))} __WARPLIT_DEVICE float2 __fmul2_##suffix##_impl(float2 __a,            \
                                                                            float2 __b){           \
      __WARPLIT_PAIRWISE("mul." mode ".f32x2 %0, %1, %2;", __WARPLIT_BITS(__a),                    \
                         __WARPLIT_BITS(__b))} __WARPLIT_DEVICE float2                             \
      __ffma2_##suffix##_impl(float2 __a, float2 __b, float2 __c) {                                \
    __WARPLIT_PAIRWISE("fma." mode ".f32x2 %0, %1, %2, %3;", __WARPLIT_BITS(__a),                  \
                       __WARPLIT_BITS(__b), __WARPLIT_BITS(__c))                                   \
  }
__WARPLIT_ROUNDED(rn, "rn")
__WARPLIT_ROUNDED(rz, "rz")
__WARPLIT_ROUNDED(rd, "rm")
__WARPLIT_ROUNDED(ru, "rp")
#undef __WARPLIT_ROUNDED
#undef __WARPLIT_PAIRWISE
#undef __WARPLIT_BITS
#endif
}
