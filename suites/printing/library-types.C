// Types of the standard library that are neither plain nor lists.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <complex>
#include <filesystem>
#include <functional>
#include <string_view>
using namespace std;
filesystem::path("/a/b")
// CHECK: (std::filesystem::path) "/a/b"{{$}}
"view"sv
// CHECK-NEXT: {{.*}}) "view"{{$}}
complex<float>(1, 2)
// CHECK-NEXT: (std::complex<float>) { 1.00000f, 2.00000f }{{$}}
// std::ref does not get in the way.
int ref = 3
// CHECK-NEXT: (int) 3{{$}}

// expected-no-diagnostics
