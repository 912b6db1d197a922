// Printing never reads device memory.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

char *text = nullptr;
cudaMalloc(&text, 16);
text
// CHECK: (char *) 0x{{[0-9a-f]+ <invalid memory address>$}}
*(float2 *)text
// CHECK-NEXT: (float2 &) @0x{{[0-9a-f]+ <invalid memory address>$}}
dim3(4, 2)
// CHECK-NEXT: (dim3) @0x{{[0-9a-f]+}} { x = 4, y = 2, z = 1 }{{$}}

// expected-no-diagnostics
