// RUN: rm -rf %t && mkdir %t && cd %t && cat %s | %cling -Xclang -verify | FileCheck %s
#include <cstdlib>
#if __has_include("opt.h")
constexpr int has = 1;
#else
constexpr int has = 0;
#endif
system("touch opt.h");
oops; // expected-error {{undeclared}}
has + 0
// CHECK: (int) 0
