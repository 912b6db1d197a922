// What the emulator lacks is an error that names it, once it is reached.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

#include "../Inputs/cell.cuh"

#include <mma.h>
__global__ void odd(int reach) { if (reach) asm volatile("pmevent 1;"); }
odd<<<1, 1>>>(0);
(int)cudaGetLastError()
// CHECK: (int) 0{{$}}
// expected-error@+1 {{--device cpu cannot emulate the PTX instruction 'pmevent', in kernel 'odd(int)'; a test that needs a GPU says}}
odd<<<1, 1>>>(1);
(int)cudaGetLastError()
// CHECK-NEXT: (int) 801{{$}}

__global__ void tensor(float *out) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> tile;
  nvcuda::wmma::fill_fragment(tile, 0.0f);
  nvcuda::wmma::store_matrix_sync(out, tile, 16, nvcuda::wmma::mem_row_major);
}
// expected-error@+1 {{cannot emulate the intrinsic 'llvm.nvvm.wmma.}}
tensor<<<1, 32>>>(allocate<float>(256));

cudaTextureObject_t texture;
// expected-error@+1 {{cannot emulate the function 'cudaCreateTextureObject'}}
(int)cudaCreateTextureObject(&texture, nullptr, nullptr, nullptr)
// CHECK-NEXT: (int) 801{{$}}
extern "C" int cublasCreate_v2(void *handle);
// expected-error@+1 {{cannot emulate the function 'cublasCreate_v2'}}
cublasCreate_v2(nullptr);
