// A device pointer is valid until it is freed, and host code never dereferences it.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

char *text = nullptr;
cudaMalloc(&text, 16);
cudaMemset(text, 0, 16);
text
// CHECK: (char *) 0x{{[0-9a-f]+$}}
*(float2 *)text
// CHECK-NEXT: (float2 &) @0x{{[0-9a-f]+}} { x = 0.00000f, y = 0.00000f }{{$}}
cudaFree(text);
text
// CHECK-NEXT: (char *) 0x{{[0-9a-f]+ <invalid memory address>$}}
.p *text
// CHECK-NEXT: (char) @0x{{[0-9a-f]+ <invalid memory address>$}}
cudaGetLastError()
// CHECK-NEXT: cudaSuccess

// expected-no-diagnostics
