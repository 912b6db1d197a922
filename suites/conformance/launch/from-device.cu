// Launches from device code, with their streams, events and errors.
// RUN: %warplit run -arch=sm_90 -rdc=true %s -lcudadevrt | FileCheck %s --match-full-lines
#include "Inputs/show.cuh"

__device__ int count, order[16], total;

__global__ void note(int what) { order[atomicAdd(&count, 1)] = what; }
__global__ void add(int amount) { atomicAdd(&total, amount); }
__global__ void note_total() { order[atomicAdd(&count, 1)] = total; }
__global__ void note_at(const int *what) { order[atomicAdd(&count, 1)] = *what; }
__global__ void nested(int what) {
  note<<<1, 1>>>(what);
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(what + 1);
}

// Tail launches run in order, after all else that their grid has launched.
__global__ void tails() {
  note_total<<<1, 1, 0, cudaStreamTailLaunch>>>();
  nested<<<1, 1, 0, cudaStreamTailLaunch>>>(20);
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(30);
  nested<<<1, 1>>>(1);
  note<<<1, 1>>>(3);
  add<<<3, 5, 0, cudaStreamFireAndForget>>>(2);
}

__global__ void streams() {
  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  note<<<1, 1, 0, first>>>(1);
  note<<<1, 1, 0, first>>>(2);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
  note<<<1, 1, 0, second>>>(3);
  int *memory;
  cudaMalloc((void **)&memory, 2 * sizeof *memory);
  memory[0] = memory[1] = 7;
  cudaMemsetAsync(memory, 0, sizeof *memory, second);
  note_at<<<1, 1, 0, second>>>(memory);
  cudaMemcpyAsync(memory + 1, &order[1], sizeof *memory, cudaMemcpyDeviceToDevice, second);
  note_at<<<1, 1, 0, second>>>(memory + 1);
  cudaEventDestroy(event);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

__global__ void tree(int depth) {
  atomicAdd(&total, 1);
  if (depth > 0 && threadIdx.x < 2) tree<<<1, 3>>>(depth - 1);
}
__global__ void chain(int left) {
  atomicAdd(&total, 1);
  if (left > 0) chain<<<1, 1, 0, cudaStreamTailLaunch>>>(left - 1);
}

struct Mixed {
  char letter;
  double number;
  short pair[2];
};
__global__ void receive(char a, Mixed b, short c, int4 d, int *e) {
  extern __shared__ int room[];
  room[threadIdx.y] = *e;
  __syncthreads();
  if (blockIdx.y == 1 && threadIdx.y == 0)
    printf("%c %c %g %d %d %d %d, in %d by %d\n", a, b.letter, b.number, b.pair[1], c, d.w, room[2],
           gridDim.y, blockDim.y);
}
__global__ void release(int *memory) { cudaFree(memory); }
__global__ void send() {
  int *memory;
  cudaMalloc(&memory, sizeof *memory);
  *memory = 6;
  receive<<<dim3(1, 2), dim3(1, 3), 12>>>('a', {'b', 2.5, {0, 3}}, 4, {0, 0, 0, 5}, memory);
  release<<<1, 1>>>(memory);
}

__global__ void __launch_bounds__(32) bounded() {}
__global__ void errors() {
  note<<<0, 1>>>(0);
  int peeked = cudaPeekAtLastError(), got = cudaGetLastError(), cleared = cudaGetLastError();
  printf("no blocks: %d %d %d\n", peeked, got, cleared);
  note<<<1, 1025>>>(0);
  printf("1025 threads: %d\n", cudaGetLastError());
  bounded<<<1, 33>>>();
  printf("past its bound: %d\n", cudaGetLastError());
  bounded<<<1, 1, 1 << 20>>>();
  printf("too much shared memory: %d\n", cudaGetLastError());
  cudaStream_t stream;
  cudaEvent_t event;
  printf("blocking stream: %d\n", cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
  printf("timed event: %d\n", cudaEventCreateWithFlags(&event, cudaEventDefault));
  printf("last: %d\n", cudaGetLastError());
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  printf("event in the tail: %d\n", cudaEventRecord(event, cudaStreamTailLaunch));
  printf("event to forget: %d\n", cudaEventRecord(event, cudaStreamFireAndForget));
  printf("copy to the host: %d\n", cudaMemcpyAsync(&total, &count, 4, cudaMemcpyDeviceToHost, 0));
  printf("the tail waits: %d\n", cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
  printf("stream flags 2: %d\n", cudaStreamCreateWithFlags(&stream, 2));
  for (cudaError_t code : {cudaSuccess, cudaErrorInvalidValue, cudaErrorInvalidConfiguration})
    printf("%s: %s\n", cudaGetErrorName(code), cudaGetErrorString(code));
  int device = -1, warp = 0, blocks = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 32, 0);
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, bounded);
  size_t heap = 0;
  cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize);
  printf("device %d, warp %d, blocks %d, threads %d, heap %d\n", device, warp, blocks,
         attributes.maxThreadsPerBlock, (int)heap);
}

// Each thread has its own last error.
__global__ void own_errors() {
  if (threadIdx.x == 1) note<<<0, 1>>>(0);
  __syncthreads();
  order[threadIdx.x] = cudaGetLastError() != cudaSuccess;
  if (threadIdx.x == 0) count = 3;
}

void finish(const char *what) {
  int code = cudaDeviceSynchronize(), noted, all[16], sum, zero = 0;
  cudaMemcpyFromSymbol(&noted, count, sizeof noted);
  cudaMemcpyFromSymbol(all, order, sizeof all);
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  printf("%s: %d, total %d, order", what, code, sum);
  for (int index = 0; index < noted; ++index)
    printf(" %d", all[index]);
  printf("\n");
  cudaMemcpyToSymbol(count, &zero, sizeof zero);
  cudaMemcpyToSymbol(total, &zero, sizeof zero);
}

int main() {
  tails<<<1, 1>>>();
  note<<<1, 1>>>(40), finish("tails");
  streams<<<1, 1>>>(), finish("streams");
  tree<<<1, 3>>>(5), finish("tree");
  chain<<<1, 1>>>(300), finish("chain");
  send<<<1, 1>>>(), finish("arguments");
  errors<<<1, 1>>>(), finish("errors");
  own_errors<<<1, 3>>>(), finish("own errors");
}

// CHECK: tails: 0, total 30, order 1 2 3 30 20 21 30 40
// CHECK-NEXT: streams: 0, total 0, order 1 2 3 0 2
// CHECK-NEXT: tree: 0, total 189, order
// CHECK-NEXT: chain: 0, total 301, order
// CHECK-NEXT: a b 2.5 3 4 5 6, in 2 by 3
// CHECK-NEXT: arguments: 0, total 0, order
// CHECK-NEXT: no blocks: 9 9 0
// CHECK-NEXT: 1025 threads: 9
// CHECK-NEXT: past its bound: 9
// CHECK-NEXT: too much shared memory: 9
// CHECK-NEXT: blocking stream: 0
// CHECK-NEXT: timed event: 1
// CHECK-NEXT: last: 1
// CHECK-NEXT: event in the tail: 1
// CHECK-NEXT: event to forget: 1
// CHECK-NEXT: copy to the host: 21
// CHECK-NEXT: the tail waits: 1
// CHECK-NEXT: stream flags 2: 1
// CHECK-NEXT: cudaSuccess: no error
// CHECK-NEXT: cudaErrorInvalidValue: invalid argument
// CHECK-NEXT: cudaErrorInvalidConfiguration: invalid configuration argument
// CHECK-NEXT: device 0, warp 32, blocks 32, threads 32, heap 8388608
// CHECK-NEXT: errors: 0, total 0, order
// CHECK-NEXT: own errors: 0, total 0, order 0 1 0
