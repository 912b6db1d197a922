// The codes for allocating and freeing wrongly.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

int *memory, *pinned, local;
(int)cudaMalloc(&memory, 1ull << 50)
// CHECK: (int) 2{{$}}
(int)cudaMalloc((void **)nullptr, 4)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMalloc(&memory, 0)
// CHECK-NEXT: (int) 0{{$}}
(int)(memory == nullptr)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMalloc(&memory, 16)
// CHECK-NEXT: (int) 0{{$}}
(int)((size_t)memory % 256)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaFree(nullptr)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaFree(&local)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaFree(memory + 1)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaFreeHost(memory)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaFree(memory)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaFree(memory)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaMallocHost(&pinned, 16)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaFree(pinned)
// CHECK-NEXT: (int) 1{{$}}
(int)cudaFreeHost(pinned)
// CHECK-NEXT: (int) 0{{$}}
(int)cudaHostUnregister(&local)
// CHECK-NEXT: (int) 713{{$}}

// expected-no-diagnostics
