// Two reads of a surface with a write between them are two reads.
// RUN: cat %s | %cling -x cuda --cuda-device-only -S | FileCheck %s
// REQUIRES: cuda-toolkit
__global__ void run(cudaSurfaceObject_t s, int *out) { surf1Dwrite(surf1Dread<int>(s, 0) + 1, s, 0); *out = surf1Dread<int>(s, 0); }
// CHECK: suld.b.1d
// CHECK: sust.b.1d
// CHECK: suld.b.1d
