// An archive can be given with -l, as to a linker.
// RUN: rm -rf %t && mkdir %t && echo 'int triple(int n) { return 3 * n; }' > %t/a.cpp
// RUN: c++ -c -fPIC %t/a.cpp -o %t/a.o && ar rcs %t/libtriple.a %t/a.o
// RUN: cat %s | %cling -L%t -ltriple | FileCheck %s
#include <cstdio>
int triple(int);
printf("%d\n", triple(14));
// CHECK: 42{{$}}
