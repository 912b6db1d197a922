// A thread may look at a counter before it changes that counter atomically, but not at another.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | not grep warning
// REQUIRES: cuda-emulated
struct Stacks { int size, tops[2]; };
__device__ Stacks stacks = {64, {64, 64}};

__global__ void pop(Stacks *all, int which) {
  if (all->tops[which] >= 0) atomicAdd(&all->tops[which], -1);
}
__global__ void pop_other(Stacks *all) {
  if (all->tops[blockIdx.x] >= 0) atomicAdd(&all->tops[1 - blockIdx.x], -1);
}
Stacks *address;
cudaGetSymbolAddress((void **)&address, stacks);
pop<<<2, 16>>>(address, 1);
pop_other<<<2, 16>>>(address); // expected-error {{data race}}
