// A kernel's lines have the same counts on a GPU and on the CPU device.
// RUN: rm -rf %t.d && mkdir %t.d && cp %S/Inputs/counted.C %t.d
// RUN: %warplit --device=%if cuda-emulated %{cpu%} %else %{gpu%} --coverage %t.info %t.d/counted.C
// RUN: FileCheck --match-full-lines %s < %t.info
// REQUIRES: cuda-runtime
// CHECK:      BRDA:3,0,0,3
// CHECK-NEXT: BRDA:3,0,1,29
// CHECK:      DA:2,32
// CHECK-NEXT: DA:3,32
// CHECK-NEXT: DA:4,3
// CHECK-NEXT: DA:5,32
// CHECK-NEXT: DA:6,0
