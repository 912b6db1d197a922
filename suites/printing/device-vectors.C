// Thrust's vectors, references and pointers print what they stand for.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime, thrust
#include <thrust/device_vector.h>

thrust::device_vector<int> values(3, 7);
values[1] = 8;
values[1]
// CHECK: ) 8{{$}}
.p values[1:3]
// CHECK-NEXT: (int[]) { 8, 7 }{{$}}
.p values.data()[:2]
// CHECK-NEXT: (int[]) { 7, 8 }{{$}}
values.data()
// CHECK-NEXT: ) 0x{{[0-9a-f]+$}}

// expected-no-diagnostics
