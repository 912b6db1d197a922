// The emulated device says what it is, and has the architecture compiled for.
// RUN: cat %s | %cling -x cuda --cuda-gpu-arch=sm_90 -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated

cudaDeviceProp properties;
cudaGetDeviceProperties(&properties, 0);
(const char *)properties.name
// CHECK: (const char *) "warplit CPU emulation"{{$}}
properties.major * 10 + properties.minor
// CHECK-NEXT: (int) 90{{$}}
(int)properties.sharedMemPerBlockOptin / 1024
// CHECK-NEXT: (int) 227{{$}}
properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor
// CHECK-NEXT: (int) 32768{{$}}
properties.managedMemory + properties.cooperativeLaunch + properties.unifiedAddressing
// CHECK-NEXT: (int) 3{{$}}

// expected-no-diagnostics
