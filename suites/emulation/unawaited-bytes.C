// The host must wait for the very work that uses a byte, and may use all other bytes.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s --implicit-check-not=warning
// REQUIRES: cuda-emulated
__managed__ int cells[8], input, total;
__global__ void set(int *p) { *p = input + 42; }
int seen, *device, *pinned;
cudaStream_t one, two;
cudaStreamCreate(&one); cudaStreamCreate(&two);

set<<<1, 1>>>(cells + 1); cells[0] = 5; cells[2] = cells[0] + input;
cudaDeviceSynchronize();
printf("%d %d %d\n", cells[0], cells[1], cells[2]);
// CHECK: 5 42 5
set<<<1, 1>>>(cells + 1);
seen = cells[1]; // expected-error {{accessed memory at offset 4 of the 32-byte variable 'cells' without waiting for kernel 'set(int*)'}}
input = 1; // expected-error-re {{changed memory at offset 0 of the 4-byte variable 'input' without waiting for kernel {{.*}}, which reads it}}
cudaDeviceSynchronize();

set<<<1, 1, 0, one>>>(cells); set<<<1, 1, 0, two>>>(&total); cudaStreamSynchronize(one);
seen = cells[0];
seen = total; // expected-error {{without waiting}}
cudaStreamSynchronize(two); seen = total;

// An atomic result is a result, and a fence for other blocks tells the host nothing.
__global__ void count() { atomicAdd(&total, 1); }
count<<<1, 8>>>();
seen = total; // expected-error {{without waiting for kernel 'count()'}}
__device__ int done;
__global__ void fenced(int *flag) { cells[0] = 9; __threadfence_system(); *(volatile int *)flag = 1; }
cudaGetSymbolAddress((void **)&device, done); cudaMallocHost(&pinned, 4); *pinned = 0;
fenced<<<1, 1>>>(device);
seen = cells[0]; // expected-error {{without waiting for kernel 'fenced(int*)'}}
cudaDeviceSynchronize();
fenced<<<1, 1>>>(pinned); while (!*(volatile int *)pinned); seen = cells[0];
seen
// CHECK: (int) 9

// A copy may still be reading its source.
cudaMemcpyAsync(device, pinned, 4, cudaMemcpyHostToDevice, one); seen = *pinned;
*pinned = 2; // expected-error-re {{without waiting for the copy given at {{.*}}, which reads it}}
cudaStreamSynchronize(one); *pinned = 2;

int *own = (int *)aligned_alloc(4096, 4096);
cudaHostRegister(own, 4096, 0); cudaMemcpyAsync(own, device, 4, cudaMemcpyDeviceToHost, one);
seen = *own; // expected-error {{of the 4096-byte host memory registered at}}
cudaStreamSynchronize(one);
*own
// CHECK: (int) 1

// The time of an event is a result too.
cudaEvent_t start, stop;
float time_taken;
cudaEventCreate(&start); cudaEventCreate(&stop);
void timed() { cudaEventRecord(start); count<<<1, 1>>>(); cudaEventRecord(stop); }
timed(); cudaEventSynchronize(stop); cudaEventElapsedTime(&time_taken, start, stop);
timed(); cudaEventElapsedTime(&time_taken, start, stop); // expected-warning {{asked for the time of an event without waiting for kernel 'count()'}}
cudaEventRecord(stop); cudaEventElapsedTime(&time_taken, start, stop); // expected-warning {{without waiting for it;}}
