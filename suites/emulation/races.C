// Each kind of race is reported, with its threads and its variable.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | not grep warning
// RUN: cat %s | %cling -x cuda --checks=-races 2>&1 | FileCheck %s --implicit-check-not=error
// REQUIRES: cuda-emulated
__managed__ int total, out[128];

__global__ void add() { total += 1; }
add<<<1, 256>>>(); // expected-error-re {{has a data race: thread (1,0,0) of block (0,0,0), at {{.*}}races.C:{{[0-9]+}}, read 4 bytes at offset 0 of the 4-byte variable 'total', which thread (0,0,0) of block (0,0,0), at {{.*}}races.C:{{[0-9]+}}, wrote}}
add<<<2, 1>>>(); // expected-error-re {{thread (0,0,0) of block (1,0,0), at {{.*}}races.C:{{[0-9]+}}, read}}

__global__ void broadcast(int v) { __shared__ int cell; if (threadIdx.x == 0) cell = v; out[threadIdx.x] = cell; }
broadcast<<<1, 128>>>(42); // expected-error {{__shared__ variable 'cell'}}

// The barrier between a read and the next write is missing.
__global__ void rotate() {
  __shared__ int ring[64];
  ring[threadIdx.x] = threadIdx.x;
  __syncthreads();
  ring[threadIdx.x] = ring[(threadIdx.x + 1) % 64];
}
rotate<<<1, 64>>>(); // expected-error-re {{wrote 4 bytes at offset 4 of the 256-byte __shared__ variable 'ring', which thread (0,0,0) of block (0,0,0), at {{.*}}races.C:{{[0-9]+}}, read}}

// __syncwarp orders one warp alone.
__global__ void across(int distance) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  __syncwarp();
  out[threadIdx.x] = cells[threadIdx.x ^ distance];
}
across<<<1, 64>>>(1);
across<<<1, 64>>>(32); // expected-error {{data race}}

__global__ void histogram(bool waits) {
  __shared__ int bins[2];
  if (threadIdx.x < 2) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(bins + threadIdx.x % 2, 1);
  if (waits) __syncthreads();
  if (threadIdx.x < 2) out[threadIdx.x] = bins[threadIdx.x];
}
histogram<<<1, 64>>>(true);
histogram<<<1, 64>>>(false); // expected-error {{atomically changed}}

// __syncthreads orders one block alone.
__global__ void neighbours() { out[blockIdx.x] = blockIdx.x + 7; __syncthreads(); out[2 + blockIdx.x] = out[1 - blockIdx.x]; }
neighbours<<<2, 1>>>(); // expected-error {{data race}}

// A race leaves the device usable, as it does a GPU.
(int)cudaDeviceSynchronize()
// CHECK: (int) 0
