// With the check `members`, an index must stay in its own row or member array.
// RUN: cat %s | %cling -x cuda --checks=all -Xclang -verify
// RUN: cat %s | %cling -x cuda
// RUN: not %cling -x cuda --checks=rows < /dev/null 2>&1 | FileCheck %s
// CHECK: 'rows' is not a check
// REQUIRES: cuda-emulated
struct Record { int values[4]; int count; };
__managed__ Record record;
__global__ void fill() { record.values[threadIdx.x] = 7; }
fill<<<1, 4>>>(); cudaDeviceSynchronize();
fill<<<1, 5>>>(); cudaDeviceSynchronize(); // expected-error {{used the index 4 in an array of 4 elements}}
cudaDeviceReset();
__global__ void tile() { __shared__ int rows[2][3]; rows[0][threadIdx.x] = 1; }
tile<<<1, 4>>>(); cudaDeviceSynchronize(); // expected-error {{used the index 3 in an array of 3 elements}}
