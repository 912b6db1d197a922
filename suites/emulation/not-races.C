// Correct code that shares memory draws no report.
// RUN: cat %s | %cling -x cuda --checks=all -Xclang -verify 2>&1 | FileCheck %s --implicit-check-not=warning
// REQUIRES: cuda-runtime
__managed__ int flag, lock, guarded, arrived, parts[8], whole, largest;
__managed__ char letters[64];
__managed__ double sum;
__global__ void share() {
  int t = threadIdx.x;
  __shared__ int same;
  same = 5;
  flag = same;
  if (blockIdx.x == 0) letters[t] = 'a' + t % 26;
  if (t > largest) atomicMax(&largest, t);
  auto *bits = (unsigned long long *)&sum;
  for (unsigned long long old = *bits, seen; (seen = atomicCAS(bits, old, __double_as_longlong(__longlong_as_double(old) + 1))) != old;) old = seen;
  while (atomicCAS(&lock, 0, 1));
  __threadfence(); ++guarded; __threadfence();
  atomicExch(&lock, 0);
}
share<<<2, 64>>>(); cudaDeviceSynchronize();
printf("%d %d %g %d\n", flag, largest, sum, guarded);
// CHECK: 5 63 128 128

// The block that ends last adds up the parts.
__global__ void gather() {
  __shared__ bool last;
  if (threadIdx.x == 0) { parts[blockIdx.x] = blockIdx.x + 1; __threadfence(); last = atomicAdd(&arrived, 1) == gridDim.x - 1; }
  __syncthreads();
  if (last && threadIdx.x < 8) atomicAdd(&whole, parts[threadIdx.x]);
}
gather<<<8, 64>>>(); cudaDeviceSynchronize();
whole
// CHECK: (int) 36
// expected-no-diagnostics
