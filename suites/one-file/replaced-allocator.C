// The C++ library uses a replaced operator new too, and each block goes back to what made it.
// RUN: cat %s | %cling | FileCheck %s
#include <cstdlib>
#include <string>
std::string *early = new std::string(100, 'x');
long live = 0;
void *operator new(std::size_t n) { ++live; return (char *)malloc(n + 16) + 16; }
void operator delete(void *p) noexcept { if (p) --live, free((char *)p - 16); }
delete early;
std::string *late = new std::string;
late->reserve(1000);
int *cells = new int[4];
live
// CHECK: (long) 3{{$}}
delete late; delete[] cells;
live
// CHECK-NEXT: (long) 0{{$}}
