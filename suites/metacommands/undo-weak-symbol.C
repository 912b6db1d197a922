// A weak symbol that was bound to null is not left so once its declaration is undone.
// RUN: cat %s | %cling -Xclang -verify | FileCheck %s
extern "C" int foo() __attribute__((weak));
foo == nullptr
// CHECK: (bool) true
.undo 2
extern "C" int foo();
foo(); // expected-error {{'foo' is used, and has no definition}}
extern "C" int foo() { return 42; }
foo()
// CHECK-NEXT: (int) 42{{$}}
