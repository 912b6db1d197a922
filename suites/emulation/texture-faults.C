// A bad use of a texture, a surface or a graph's memory is a fault, and what is not emulated is named.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

cudaResourceDesc resource;
cudaTextureObject_t texture;
cudaSurfaceObject_t surface;
void start(unsigned anisotropy = 0) {
  cudaDeviceSynchronize();
  cudaDeviceReset();
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaTextureDesc sampling = {};
  sampling.maxAnisotropy = anisotropy;
  cudaMallocArray(&resource.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore);
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaCreateSurfaceObject(&surface, &resource);
}
__device__ float result;
__global__ void fetch(cudaTextureObject_t texture) { result = tex2DGrad<float>(texture, 0, 0, {}, {}); }
__global__ void store(cudaSurfaceObject_t surface, int x) { surf2Dwrite(1.0f, surface, x, 0); }

start();
store<<<1, 1>>>(surface, 12); fetch<<<1, 1>>>(texture);
(int)cudaDeviceSynchronize()
// CHECK: (int) 0{{$}}
// expected-error@+1 {{thread (0,0,0) of block (0,0,0) went outside a surface with cudaBoundaryModeTrap}}
store<<<1, 1>>>(surface, 16);
start();
// expected-error@+1 {{used a surface at an x that is no multiple of the size of the access}}
store<<<1, 1>>>(surface, 1);
start();
// expected-error@+1 {{used a surface object that its device does not have}}
store<<<1, 1>>>(texture, 0);
start(); cudaDestroyTextureObject(texture);
// expected-error@+1 {{used a texture object that its device does not have}}
fetch<<<1, 1>>>(texture);
start(); cudaFreeArray(resource.res.array.array);
// expected-error@+1 {{used a texture or a surface whose memory was freed}}
fetch<<<1, 1>>>(texture);
start(8);
// expected-error@+1 {{cannot emulate anisotropic filtering}}
fetch<<<1, 1>>>(texture);
cudaChannelFormatDesc compressed = cudaCreateChannelDesc<cudaChannelFormatKindUnsignedBlockCompressed1>();
// expected-error@+1 {{cannot emulate compressed, packed or planar texels}}
cudaMallocArray(&resource.res.array.array, &compressed, 4, 4);

__global__ void clear(int *cell) { *cell = 0; }
cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t instance; int *cell;
cudaStreamCreate(&stream); cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
cudaMallocAsync(&cell, 4, stream); cudaFreeAsync(cell, stream); clear<<<1, 1, 0, stream>>>(cell);
cudaStreamEndCapture(stream, &graph); cudaGraphInstantiate(&instance, graph);
// expected-error@+1 {{after it was freed}}
cudaGraphLaunch(instance, stream);
(int)cudaDeviceSynchronize()
// CHECK-NEXT: (int) 700{{$}}
