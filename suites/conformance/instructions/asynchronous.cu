// `mbarrier`, the asynchronous copies, and the barriers and pipelines that are built on them. All
// of it is correctly ordered, so the check for races must say nothing.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_awbarrier.h>
#include <cuda_pipeline.h>

#include "Inputs/record.cuh"

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr int THREADS = 64, ROUNDS = 4, WORDS = THREADS * ROUNDS;

__device__ u32 shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// PTX in which %0 is a token, %1 a barrier, %2 a number, %3 shared memory and %4 global memory.
#define PTX(text, number, near, far)                                                               \
  asm volatile(text : "+l"(token)                                                                  \
               : "r"(shared_address(&gate)), "r"(u32(number)), "r"(shared_address(near)), "l"(far) : "memory")
#define STEP(text, number) PTX(text, number, &gate, 0ull)
#define TEST(text, number)                                                                         \
  [&] {                                                                                            \
    u32 done;                                                                                      \
    asm volatile("{ .reg .pred p; " text " selp.u32 %0, 1, 0, p; }" : "=r"(done)                   \
                 : "r"(shared_address(&gate)), "r"(u32(number)), "l"(token) : "memory");           \
    return done;                                                                                   \
  }()
#define AWAIT(parity) while (!TEST("mbarrier.try_wait.parity.shared.b64 p, [%1], %2;", parity))
#define START(count)                                                                               \
  __shared__ u64 gate;                                                                             \
  __shared__ alignas(16) u32 tile[WORDS];                                                          \
  u64 token = 0;                                                                                   \
  if (threadIdx.x == 0) STEP("mbarrier.init.shared.b64 [%1], %2; fence.proxy.async;", count);      \
  __syncthreads()

// One thread takes a barrier through its states, and notes after each step which phase is over.
__global__ void phases(const u32 *, u32 *out) {
  if (threadIdx.x) return;
  __shared__ u64 gate;
  u64 token = 0;
#define NOTE(text, number)                                                                         \
  STEP(text, number);                                                                              \
  *out++ = TEST("mbarrier.test_wait.shared.b64 p, [%1], %3;", 0) +                                 \
           2 * TEST("mbarrier.test_wait.parity.shared.b64 p, [%1], %2;", 0) +                      \
           4 * TEST("mbarrier.test_wait.parity.acquire.cta.shared::cta.b64 p, [%1], %2;", 1)
#define PENDING() asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(*out++) : "l"(token))
  STEP("mbarrier.init.shared.b64 [%1], %2;", 5);
  NOTE("mbarrier.arrive.shared.b64 %0, [%1];", 0);
  NOTE("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;", 2);
  PENDING();
  NOTE("mbarrier.arrive.shared.b64 %0, [%1], %2;", 2);
  NOTE("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%1], %2;", 2);
  PENDING();
  NOTE("mbarrier.arrive_drop.shared.b64 %0, [%1];", 0);
  NOTE("mbarrier.arrive.relaxed.cta.shared.b64 %0, [%1], %2;", 2);
  NOTE("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], %2;", 48);
  NOTE("mbarrier.expect_tx.shared.b64 [%1], %2;", 16);
  NOTE("mbarrier.arrive.shared.b64 _, [%1];", 0);
  NOTE("mbarrier.complete_tx.shared.b64 [%1], %2;", 32);
  NOTE("mbarrier.complete_tx.shared.b64 [%1], %2;", 32);
  NOTE("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%1], %2;", 0);
  NOTE("mbarrier.arrive.shared.b64 %0, [%1];", 0);
  NOTE("mbarrier.arrive.shared.b64 %0, [%1];", 0);
  STEP("mbarrier.inval.shared.b64 [%1];", 0);
}

__global__ void partial_copies(const u32 *in, u32 *out) {
  START(THREADS);
  u32 *own = tile + 4 * threadIdx.x;
  const u32 *from = in + 4 * threadIdx.x;
  PTX("cp.async.cg.shared.global.L2::128B [%3], [%4], 16, %2; cp.async.commit_group;", threadIdx.x % 17, own, from);
  PTX("cp.async.wait_group 0;", 0, own, from);
  if (threadIdx.x % 3 == 0)
    PTX("{ .reg .pred p; setp.ne.u32 p, %2, 0; cp.async.ca.shared.global [%3], [%4+4], 4, p; }", threadIdx.x % 2, own, from);
  STEP("cp.async.mbarrier.arrive.noinc.shared.b64 [%1];", 0);
  AWAIT(0);
  for (int at = threadIdx.x; at < WORDS; at += THREADS) out[at] = tile[at];
}

__global__ void bulk_copies(const u32 *in, u32 *out) {
  START(1);
  if (threadIdx.x == THREADS - 1)
    PTX("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], %2;"
        "cp.async.bulk.prefetch.L2.global [%4], %2;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%3], [%4], %2, [%1];",
        sizeof tile, tile, in);
  AWAIT(0);
  tile[threadIdx.x] += tile[WORDS - 1 - threadIdx.x];
  STEP("fence.proxy.async.shared::cta;", 0);
  __syncthreads();
  if (threadIdx.x) return;
#define BULK(opcode, offset, near)                                                                 \
  PTX(opcode " [%4], [%3], %2; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", offset ? 64 : sizeof tile, near, out + offset)
  BULK("cp.async.bulk.global.shared::cta.bulk_group", 0, tile);
  BULK("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32", 16, tile);
  BULK("cp.reduce.async.bulk.global.shared::cta.bulk_group.min.s64", 32, tile);
  BULK("cp.reduce.async.bulk.global.shared::cta.bulk_group.xor.b32", 48, tile);
  BULK("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16", 64, tile);
}

// Each round, a thread reads what its neighbour wrote between an arrival and a wait.
__global__ void split_barrier(const u32 *in, u32 *out) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier gate;
  __shared__ u32 tile[THREADS];
  if (threadIdx.x == 0) init(&gate, THREADS);
  __syncthreads();
  for (int round = 0; round < ROUNDS; ++round) {
    tile[threadIdx.x] = in[round * THREADS + threadIdx.x];
    if (round == 2 && threadIdx.x >= 48) return gate.arrive_and_drop();
    gate.wait(gate.arrive());
    out[round * THREADS + threadIdx.x] = tile[(threadIdx.x + 33) % THREADS];
    gate.arrive_and_wait();
  }
}

__global__ void primitives(const u32 *in, u32 *out) {
  __shared__ __mbarrier_t gate;
  __shared__ uint4 tile[THREADS];
  if (threadIdx.x == 0) __mbarrier_init(&gate, THREADS);
  __syncthreads();
  __pipeline_memcpy_async(tile + threadIdx.x, (const uint4 *)in + threadIdx.x, 16, 4);
  __pipeline_arrive_on(&gate);
  __mbarrier_token_t token = __mbarrier_arrive(&gate);
  while (!__mbarrier_test_wait(&gate, token)) {}
  ((uint4 *)out)[threadIdx.x] = tile[THREADS - 1 - threadIdx.x];
}

template <class Size> __global__ void copy_with_barrier(const u32 *in, u32 *out) {
  __shared__ Barrier gate;
  __shared__ alignas(16) u32 tile[THREADS];
  if (threadIdx.x == 0) init(&gate, THREADS);
  __syncthreads();
  for (int round = 0; round < ROUNDS; ++round) {
    cuda::memcpy_async(cg::this_thread_block(), tile, in + round * THREADS, Size(sizeof tile), gate);
    gate.arrive_and_wait();
    out[round * THREADS + threadIdx.x] = tile[THREADS - 1 - threadIdx.x];
    gate.arrive_and_wait();
  }
}

// The first warp produces, and the second consumes.
__global__ void partitioned_pipeline(const u32 *in, u32 *out) {
  constexpr int STAGES = 2, WARP = THREADS / 2;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
  __shared__ u32 tile[STAGES][WARP];
  bool produces = threadIdx.x < WARP;
  auto role = produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
  auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, role);
  int lane = threadIdx.x % WARP;
  for (int round = 0; round < WORDS / WARP; ++round)
    if (produces) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&tile[round % STAGES][lane], in + round * WARP + lane, sizeof(u32), pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      out[round * WARP + lane] = tile[round % STAGES][WARP - 1 - lane];
      pipeline.consumer_release();
    }
}

__global__ void group_copy(const u32 *in, u32 *out) {
  __shared__ u32 tile[WORDS];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in, sizeof tile);
  cg::wait(block);
  for (int at = threadIdx.x; at < WORDS; at += THREADS) out[at] = tile[WORDS - 1 - at];
}

void record(const char *name, void (*kernel)(const u32 *, u32 *), const char *wanted) {
  u32 *in = managed<u32>(WORDS), *out = managed<u32>(WORDS);
  for (int at = 0; at < WORDS; ++at) in[at] = mix(at + 1);
  kernel<<<1, THREADS>>>(in, out);
  finish();
  Digest digest;
  for (int at = 0; at < WORDS; ++at) {
    digest.add(out[at]);
    if (wanted && strstr(name, wanted)) printf("%s: %d -> %x\n", name, at, out[at]);
  }
  if (!wanted) digest.print(name);
}

#define RECORD(kernel) record(#kernel, kernel, argc > 1 ? argv[1] : nullptr)

int main(int argc, char **argv) {
  RECORD(phases);
  RECORD(partial_copies);
  RECORD(bulk_copies);
  RECORD(split_barrier);
  RECORD(primitives);
  RECORD(copy_with_barrier<size_t>);
  RECORD(copy_with_barrier<cuda::aligned_size_t<16>>);
  RECORD(partitioned_pipeline);
  RECORD(group_copy);
}
