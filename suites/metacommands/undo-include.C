// The includes that a script starts with can be undone like any other input.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <cstdio>
#include <vector>
.undo
std::vector<int> gone; // expected-error + {{}}
puts("stdio stays");
// CHECK: stdio stays{{$}}
#include <vector>
std::vector<int>(2)
// CHECK-NEXT: (std::vector<int>) { 0, 0 }{{$}}
