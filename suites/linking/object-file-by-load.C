// .L of an object file makes its functions callable.
// RUN: rm -rf %t && mkdir %t && echo 'int triple(int n) { return 3 * n; }' > %t/a.cpp
// RUN: c++ -c -fPIC %t/a.cpp -o %t/a.o
// RUN: cd %t && cat %s | %cling | FileCheck %s
.L a.o
int triple(int);
triple(14)
// CHECK: (int) 42{{$}}
