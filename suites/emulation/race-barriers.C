// A barrier orders only the threads that take part in it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | not grep warning
// REQUIRES: cuda-emulated
__device__ int out[1 << 16];

// Each half of the block has its own barrier.
__global__ void halves(int distance) {
  __shared__ int cells[128];
  cells[threadIdx.x] = threadIdx.x;
  asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
  out[threadIdx.x] = cells[threadIdx.x ^ distance];
}
halves<<<1, 128>>>(32);
halves<<<1, 128>>>(64); // expected-error {{__shared__ variable 'cells'}}

// A thread that only arrives tells of what it did before, and learns nothing.
__global__ void produce(int writer, bool is_late) {
  __shared__ int cell;
  bool writes = threadIdx.x == writer;
  if (writes && !is_late) cell = 1;
  if (threadIdx.x < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
  else asm volatile("bar.sync 1, 64;" ::: "memory");
  if (writes && is_late) cell = 1;
  if (threadIdx.x == (writer ^ 32)) out[0] = cell;
}
produce<<<1, 64>>>(0, false);
produce<<<1, 64>>>(0, true); // expected-error {{data race}}
produce<<<1, 64>>>(32, false); // expected-error {{data race}}

__global__ void lanes(int distance) {
  __shared__ int cells[32];
  cells[threadIdx.x] = threadIdx.x;
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  out[threadIdx.x] = cells[threadIdx.x ^ distance];
}
lanes<<<1, 32>>>(8);
lanes<<<1, 32>>>(16); // expected-error {{data race}}

// Bytes of one word are apart.
__global__ void bytes(int distance) {
  __shared__ char cells[64];
  cells[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = cells[threadIdx.x ^ distance];
}
bytes<<<1, 64>>>(0);
bytes<<<1, 64>>>(1); // expected-error {{1 byte at offset}}

// Several may raise a flag, and each of them may then read it.
__global__ void raise(int readers) {
  __shared__ int flag;
  if (threadIdx.x < 40) flag = 1;
  if (threadIdx.x < readers) out[threadIdx.x] = flag;
}
raise<<<1, 64>>>(40);
raise<<<1, 64>>>(41); // expected-error {{thread (40,0,0)}}

// The next round's stores race with this one's reads, even if the values happen to be the same.
__global__ void tiles(bool waits) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];
    if (waits) __syncthreads();
  }
}
tiles<<<1, 64>>>(true);
tiles<<<1, 64>>>(false); // expected-error {{data race}}

// Volatile orders nothing, though such code often works.
__global__ void steps(int distance) {
  __shared__ volatile int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = cells[threadIdx.x ^ distance];
}
steps<<<1, 64>>>(0);
steps<<<1, 64>>>(1); // expected-warning {{data race}}
steps<<<1, 64>>>(32); // expected-warning {{data race}}

// Arithmetic that compares does not make a flag of it.
__global__ void largest(int distance) {
  __shared__ volatile float cells[64];
  cells[threadIdx.x] = threadIdx.x;
  float other = cells[threadIdx.x ^ distance] + 1;
  ((float *)out)[threadIdx.x] = other > 9 ? other : 9;
}
largest<<<1, 64>>>(0);
largest<<<1, 64>>>(32); // expected-warning {{data race}}

// A race in one late block is found, whether its index, a branch, a barrier or a value makes it.
__global__ void by_index(int odd) {
  __shared__ int cells[64];
  cells[threadIdx.x >> (blockIdx.x == odd)] = threadIdx.x;
}
__global__ void by_branch(int odd) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  if (blockIdx.x == odd) out[threadIdx.x] = cells[0];
}
__global__ void by_barrier(int odd) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  if (blockIdx.x != odd) __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = cells[0];
}
__global__ void by_value(int odd) {
  __shared__ int cell;
  cell = blockIdx.x == odd ? threadIdx.x : 0;
}
by_index<<<500, 64>>>(-1); by_branch<<<500, 64>>>(-1); by_barrier<<<500, 64>>>(-1); by_value<<<500, 64>>>(-1);
by_index<<<500, 64>>>(499); // expected-error {{of block (499,0,0)}}
by_branch<<<500, 64>>>(499); // expected-error {{of block (499,0,0)}}
by_barrier<<<500, 64>>>(499); // expected-error {{of block (499,0,0)}}
by_value<<<500, 64>>>(499); // expected-error {{of block (499,0,0)}}

// Two arguments may be one array.
__global__ void shift(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x + 1] + 1; }
int *first, *second;
cudaMalloc(&first, 512); cudaMalloc(&second, 512); cudaMemset(first, 0, 512);
shift<<<1, 64>>>(second, first);
shift<<<1, 64>>>(first, first); // expected-error {{data race}}
