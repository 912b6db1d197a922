// Launches, copies and sets race unless a stream, an event, a graph or the host orders them.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | not grep warning
// RUN: cat %s | %cling -x cuda --checks=-races 2>&1 | FileCheck %s --implicit-check-not=error
// REQUIRES: cuda-emulated
__global__ void fill(int *to, int value, int step = 1) { to[threadIdx.x * step] = value; }
__global__ void move(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void count(int *total) { atomicAdd(total, 1); }
int *a, *b, *pinned;
cudaMalloc(&a, 256); cudaMalloc(&b, 256); cudaMallocHost(&pinned, 256); cudaMemset(a, 0, 256);
cudaStream_t one, two, unbound;
cudaStreamCreate(&one); cudaStreamCreate(&two); cudaStreamCreateWithFlags(&unbound, cudaStreamNonBlocking);
cudaEvent_t event;
cudaEventCreate(&event);
void write(cudaStream_t stream) { static int value; cudaDeviceSynchronize(); fill<<<1, 32, 0, stream>>>(a, ++value); }
void read(cudaStream_t stream) { move<<<1, 32, 0, stream>>>(b, a); }

write(one); read(one);
write(one);
read(two); // expected-error-re {{kernel 'move({{.*}})' launched here has a data race with kernel 'fill({{.*}})', launched at {{.*}}race-streams.C:{{[0-9]+}}: thread (0,0,0) of block (0,0,0), at {{.*}}race-streams.C:{{[0-9]+}}, read the byte at offset 0 of the 256-byte allocation made at {{.*}}, which thread (0,0,0) of block (0,0,0), at {{.*}}race-streams.C:{{[0-9]+}}, wrote}}

// The legacy stream is ordered with all but the non-blocking ones.
write(0); read(two);
write(one); read(0);
write(one); cudaEventRecord(event, 0); read(two);
write(0); read(unbound); // expected-error {{data race}}
write(unbound); read(0); // expected-error {{data race}}

// An event covers what came before it was recorded.
write(one); cudaEventRecord(event, one); cudaStreamWaitEvent(two, event); read(two);
write(one); cudaEventRecord(event, one); cudaEventSynchronize(event); read(two);
write(one); cudaStreamSynchronize(one); read(two);
write(one); cudaStreamWaitEvent(two, event); read(two); // expected-error {{data race}}
write(one); cudaStreamSynchronize(unbound); read(two); // expected-error {{data race}}

write(one); cudaMemcpyAsync(pinned, a, 128, cudaMemcpyDefault, one);
write(one); cudaMemcpyAsync(pinned, a + 32, 128, cudaMemcpyDefault, two);
write(one); cudaMemcpyAsync(pinned, a + 31, 128, cudaMemcpyDefault, two); // expected-error {{the copy given here has a data race with kernel 'fill}}
write(one); read(one); cudaMemsetAsync(b, 0, 4, two); // expected-error {{the memset given here has a data race with kernel 'move}}
cudaDeviceSynchronize(); cudaMemcpyAsync(a, pinned, 256, cudaMemcpyDefault, one); read(two); // expected-error {{has a data race with the copy given at}}
cudaDeviceSynchronize(); cudaMemcpyAsync(b, a, 256, cudaMemcpyDefault, one); cudaMemsetAsync(a, 1, 4, two); // expected-error {{the memset given here has a data race with the copy}}

// Streams may interleave their elements, count together, and store the same values.
cudaDeviceSynchronize(); fill<<<1, 32, 0, one>>>(a, 1, 2); fill<<<1, 32, 0, two>>>(a + 1, 2, 2);
cudaDeviceSynchronize(); count<<<1, 32, 0, one>>>(a); count<<<1, 32, 0, two>>>(a);
cudaDeviceSynchronize(); fill<<<1, 32, 0, one>>>(a, 1); fill<<<1, 32, 0, two>>>(a, 1);
cudaDeviceSynchronize(); fill<<<1, 32, 0, one>>>(a, 1); fill<<<1, 32, 0, two>>>(a, 2); // expected-error {{data race}}
cudaDeviceSynchronize(); cudaMemsetAsync(a, 0, 4, one); count<<<1, 32, 0, two>>>(a); // expected-error {{data race with the memset}}

// In a graph only its edges count.
void branches(bool is_ordered) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaDeviceSynchronize();
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  if (!is_ordered) cudaEventRecord(event, one);
  fill<<<1, 32, 0, one>>>(a, 3);
  if (is_ordered) cudaEventRecord(event, one);
  cudaStreamWaitEvent(two, event); read(two);
  cudaEventRecord(event, two); cudaStreamWaitEvent(one, event);
  cudaStreamEndCapture(one, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, one); cudaGraphLaunch(runnable, one);
}
branches(true);
branches(false); // expected-error 1+ {{data race}}

(int)cudaDeviceSynchronize()
// CHECK: (int) 0
