// Every way of writing a __constant__ variable reaches every kernel, whenever that was loaded.
// RUN: cat %s | %cling -x cuda | FileCheck %s
// REQUIRES: cuda-runtime
__constant__ int taps[4] = {1, 2, 3, 4};
__managed__ int seen;
template <int> __global__ void look(int at) { seen = taps[at]; }
template <int N> int read(int at) { look<N><<<1, 1>>>(at); cudaDeviceSynchronize(); return seen; }
int *next; cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t early, writing;
cudaMallocHost(&next, sizeof(int)); cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
read<0>(2)
// CHECK: (int) 3{{$}}

*next = 10; cudaMemcpyToSymbol(taps, next, sizeof(int), 2 * sizeof(int));
read<0>(2) + read<1>(2) + read<1>(3)
// CHECK-NEXT: (int) 24{{$}}

// A kernel that is first used while a copy waits in its stream.
cudaLaunchHostFunc(stream, [](void *) { for (auto end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) {} *next = 20; }, nullptr);
cudaMemcpyToSymbolAsync(taps, next, sizeof(int), 0, cudaMemcpyHostToDevice, stream);
look<2><<<1, 1, 0, stream>>>(0); cudaStreamSynchronize(stream);
seen
// CHECK-NEXT: (int) 20{{$}}

cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); look<3><<<1, 1, 0, stream>>>(1);
cudaStreamEndCapture(stream, &graph); cudaGraphInstantiate(&early, graph, 0);
int replay(cudaGraphExec_t work) { cudaDeviceSynchronize(); cudaGraphLaunch(work, stream); cudaStreamSynchronize(stream); return seen; }
*next = 30; cudaMemcpyToSymbol(taps, next, sizeof(int), sizeof(int));
replay(early)
// CHECK-NEXT: (int) 30{{$}}

// Through its address.
int *address;
*next = 40; cudaGetSymbolAddress((void **)&address, taps); cudaMemcpy(address + 1, next, sizeof(int), cudaMemcpyHostToDevice);
read<0>(1) + replay(early)
// CHECK-NEXT: (int) 80{{$}}

// In a graph.
__constant__ int scale;
__global__ void scaled() { seen = scale; }
scaled<<<1, 1>>>(); cudaDeviceSynchronize();
cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
cudaMemcpyToSymbolAsync(scale, next, sizeof(int), 0, cudaMemcpyHostToDevice, stream); scaled<<<1, 1, 0, stream>>>();
cudaStreamEndCapture(stream, &graph); cudaGraphInstantiate(&writing, graph, 0);
*next = 50;
replay(writing)
// CHECK-NEXT: (int) 50{{$}}

// It has one address.
__constant__ int single;
__managed__ const int *where[2];
template <int N> __global__ void locate() { where[N] = &single; }
locate<0><<<1, 1>>>(); locate<1><<<1, 1>>>(); cudaDeviceSynchronize();
where[0] == where[1]
// CHECK-NEXT: (bool) true
