// A value from unset memory is reported where it has an effect, and not where it has none.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | not grep warning
// REQUIRES: cuda-emulated
template <class T = int> T *fresh(int count = 64) { T *p; cudaMalloc(&p, count * sizeof(T)); return p; }
template <class T = int> T *cleared(int count = 64) { T *p = fresh<T>(count); cudaMemset(p, 0, count * sizeof(T)); return p; }
int *out = cleared(), *managed, host[64];
cudaMallocManaged(&managed, 256);

template <class T> __global__ void scale(T *to, const T *from) { to[threadIdx.x] = from[threadIdx.x] * 3; }
scale<<<1, 32>>>(out, cleared());
scale<<<1, 32>>>(out, fresh()); // expected-error-re {{uses unset memory: thread (0,0,0) of block (0,0,0), at {{.*}}unset-uses.C:{{[0-9]+}}, read 4 bytes at offset 0 of the 256-byte allocation made at {{.*}}, which nothing has written, and a value computed from that is stored at {{.*}}unset-uses.C:}}
scale<<<1, 32>>>(fresh<double>(), fresh<double>()); // expected-error {{read 8 bytes}}
scale<<<1, 32>>>(fresh<char>(), fresh<char>()); // expected-error {{read 1 byte}}
cudaDeviceSynchronize(); memset(managed, 0, 124);
scale<<<1, 31>>>(out, managed);
scale<<<1, 32>>>(out, managed); // expected-error {{thread (31,0,0)}}

__global__ void test(int *to, const int *from) { if (*from > 0) *to = 1; }
test<<<1, 1>>>(out, cleared());
test<<<1, 1>>>(out, fresh()); // expected-error {{decides a branch}}
__global__ void look_up(int *to, const int *from) { to[*from & 7] = 1; }
look_up<<<1, 1>>>(out, cleared());
look_up<<<1, 1>>>(out, fresh()); // expected-error {{goes into an address}}
__global__ void tally(int *to, const int *from) { atomicAdd(to, *from); }
tally<<<1, 1>>>(out, cleared());
tally<<<1, 1>>>(out, fresh()); // expected-error {{goes into an atomic operation}}
__global__ void heap(int *to, int at) { int *own = (int *)malloc(8); own[0] = 1; *to = own[at] + 1; free(own); }
heap<<<1, 1>>>(out, 0);
heap<<<1, 1>>>(out, 1); // expected-error {{allocation made by the kernel}}

// A tile's tail may be added up and go through branches, so long as the result is dropped.
__global__ void prefixes(float *to, int written, int wanted) {
  __shared__ float tile[64];
  int t = threadIdx.x;
  if (t < written) tile[t] = t;
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    float before = t >= step ? tile[t - step] : 0;
    __syncthreads();
    tile[t] += before;
  }
  float result = sinf(tile[t]);
  if (t < wanted) to[t] = result;
}
prefixes<<<1, 64>>>(fresh<float>(), 40, 40);
prefixes<<<1, 64>>>(fresh<float>(), 40, 41); // expected-error {{at offset 160 of the 256-byte __shared__ variable 'tile'}}

// It is followed through local arrays and shuffles.
__global__ void sum(int *to, int written, int width) {
  __shared__ int parts[32];
  if (threadIdx.x < written) parts[threadIdx.x] = 1;
  int own[4];
  own[width & 3] = parts[threadIdx.x];
  int total = own[written & 3];
  for (int step = 1; step < width; step *= 2) total += __shfl_down_sync(~0u, total, step);
  if (threadIdx.x == 0) *to = total;
}
sum<<<1, 32>>>(out, 8, 8);
sum<<<1, 32>>>(out, 8, 16); // expected-error {{__shared__ variable 'parts'}}

// Padding may be copied, fields set one by one, and unset elements moved or masked.
struct Padded { char tag; double value; unsigned low : 3, high : 5; };
__global__ void build(Padded *all) { Padded &own = all[threadIdx.x]; own.tag = 1, own.value = 2, own.low = 3, own.high = 4; }
template <class T> __global__ void copy(T *to, const T *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void total(int *to, const Padded *all) { Padded own = all[threadIdx.x]; to[threadIdx.x] = own.tag + own.value + own.high; }
Padded *built = fresh<Padded>(), *copied = fresh<Padded>();
build<<<1, 8>>>(built); copy<<<1, 9>>>(copied, built); total<<<1, 8>>>(out, copied);
cudaMemcpy(host, copied, 9 * sizeof(Padded), cudaMemcpyDeviceToHost);
total<<<1, 9>>>(out, copied); // expected-error {{thread (8,0,0)}}
__global__ void mask(int *to, const int *from, int keeps) { *to = *from * keeps + (*from & keeps) + (*from > 0 && keeps); }
mask<<<1, 1>>>(out, fresh(), 0);
mask<<<1, 1>>>(out, fresh(), 1); // expected-error {{uses unset memory}}

// The pattern of unset memory is a good value if it is put there, by whatever means.
__global__ void put(int *to, int value) { __shared__ int kept[32]; kept[threadIdx.x] = value; __syncthreads(); to[threadIdx.x] = kept[0] | threadIdx.x / 32; }
int *set = fresh(), *sent = fresh(), *stored = fresh(), *moved = fresh(), *twice = fresh();
cudaMemset(set, 0xe9, 128); scale<<<1, 32>>>(out, set);
memset(host, 0xe9, 128); cudaMemcpy(sent, host, 128, cudaMemcpyHostToDevice); scale<<<1, 32>>>(out, sent);
put<<<1, 32>>>(stored, 0xe9e9e9e9); scale<<<1, 32>>>(out, stored);
copy<<<1, 16>>>((int4 *)moved, (int4 *)stored); scale<<<1, 32>>>(out, moved);
cudaMemcpy(twice, moved, 256, cudaMemcpyDeviceToDevice); scale<<<1, 32>>>(out, twice);
scale<<<1, 33>>>(out, twice); // expected-error {{thread (32,0,0)}}

// To fetch what nothing wrote may be a test of speed, so it is a warning.
cudaMemcpy(host, twice, 128, cudaMemcpyDeviceToHost);
cudaMemcpy(host, twice + 32, 128, cudaMemcpyDeviceToHost); // expected-warning {{brings the host unset memory: nothing has written any of the 128 bytes at offset 128}}
