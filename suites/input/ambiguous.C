// Where a declaration and an expression start alike, Clang decides.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

struct T { int n; T(int n = 3) : n(n) {} static int twice(int n) { return 2 * n; } };
T(made);
made.n
// CHECK: (int) 3{{$}}
T(4).n
// CHECK-NEXT: (int) 4{{$}}
T{5}.n
// CHECK-NEXT: (int) 5{{$}}
T::twice(3)
// CHECK-NEXT: (int) 6{{$}}
int(7.5)
// CHECK-NEXT: (int) 7{{$}}
int (*pointer)(int) = T::twice;
pointer(4)
// CHECK-NEXT: (int) 8{{$}}
int a = 3, b = 3;
a * b
// CHECK-NEXT: (int) 9{{$}}
T * c = &made;
decltype(a) d = c->n + 7;
d
// CHECK-NEXT: (int) 10{{$}}
template <class U> struct Box { Box(); U u; struct Inner; };
template <class U> Box<U>::Box() : u(11) {}
Box<int>().u
// CHECK-NEXT: (int) 11{{$}}

// expected-no-diagnostics
