// Each of these is one input, as it is one declaration or statement in a file.
// RUN: cat %s | %cling -std=c++20 | FileCheck %s
#include <cstdio>
#define WHEN(condition) if (condition)
#define FUNCTION(name) int name()
int n = 0;
template <class T>
T cube(T x)
{
  return x * x * x;
}
WHEN(n) n += 1000;
// why

else if (n) {
}
else
  n += cube(2);
do
  ++n;
while (n < 10);
try {
  throw 1;
}
catch (long) {
}
catch (...)
{
  n += 10;
}
struct Base { int v = 3; };
struct Derived
  : Base
{
};
static int
three()
{ return Derived().v; }
typedef struct {
  int v;
}
Name;
extern "C"
int four() { return 4; }
FUNCTION(five)
{ return 5; }
#pragma unroll
for (int i = 0; i < 2; ++i) ++n;
auto twice = [](int k)
{ return 2 * k; };
bool both = n > 1 and
            n < 100;
int member = Name{6}
                 .v;
printf("%d\n", twice(n) + three() + four() + five() + both + member);
// CHECK: {{^}}63{{$}}
