// A kernel that device code launches is checked like any other. What the device runtime has and the
// CPU device lacks is refused by name.
// RUN: cat %s | %cling -x cuda -rdc=true -Xclang -verify
// REQUIRES: cuda-emulated
__device__ int cells[4];
__global__ void child(int index) { cells[index] = 1; }
__global__ void parent(int index) { child<<<1, 1>>>(index); }
parent<<<1, 1>>>(3); cudaDeviceSynchronize();
// expected-error@+1 {{kernel 'child(int)' launched here faulted}}
parent<<<1, 1>>>(4); cudaDeviceSynchronize();
cudaDeviceReset();

__global__ void plane() { cudaMemset2DAsync(cells, 8, 0, 4, 2, 0); }
// expected-error@+1 {{cannot emulate the function '__cudaCDP2Memset2DAsync'}}
plane<<<1, 1>>>();
