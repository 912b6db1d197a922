// CUDA_VISIBLE_DEVICES picks among the emulated devices, if a number of them was asked for.
// DEFINE: %{run} = %warplit run -x cu %s
// RUN: env WARPLIT_CPU_DEVICES=4 CUDA_VISIBLE_DEVICES=3,1,7,0 %{run} | FileCheck %s --check-prefix=SOME
// RUN: env WARPLIT_CPU_DEVICES=2 CUDA_VISIBLE_DEVICES= %{run} | FileCheck %s --check-prefix=NONE
// RUN: env -u WARPLIT_CPU_DEVICES CUDA_VISIBLE_DEVICES=5 %{run} | FileCheck %s --check-prefix=ONE
// RUN: not env WARPLIT_CPU_DEVICES=17 %{run} 2>&1 | FileCheck %s --check-prefix=BAD
// REQUIRES: cuda-emulated
// SOME: {{^}}0 2 0 bus 4 bus 2{{$}}
// NONE: {{^}}100 0 100{{$}}
// ONE: {{^}}0 1 0 bus 1{{$}}
// BAD: WARPLIT_CPU_DEVICES: '17' is not a number of devices from 1 to 16
#include <cstdio>

int main() {
  int count = -1;
  int code = cudaGetDeviceCount(&count);
  printf("%d %d %d", code, count, cudaFree(nullptr));
  for (int device = 0; device < count; device++) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, device);
    printf(" bus %d", properties.pciBusID);
  }
  printf("\n");
}
