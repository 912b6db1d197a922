// Statements and declarations run in the order written, however the lines are cut.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <string>
std::string trail;
int mark(char c) { trail += c; return 0; }
mark('a'); int x = mark('b'); mark('c'); int y = mark('d'); mark('e');
trail
// CHECK: (std::string &) "abcde"{{$}}

if (x == 1)
  trail = "first";
// A comment may stand between.
else if (x == 0)
{
  trail = "second";
}
else
  trail = "third";
trail
// CHECK-NEXT: (std::string &) "second"{{$}}

do
  ++x;
while (x < 5);
switch (x) { case 5: y = 50; break; default: y = -1; }
try { throw y; }
catch (int thrown) { y = thrown + 1; }
x
  + y
// CHECK-NEXT: (int) 56{{$}}
for (int i = 0; i < 2; ++i) { static int calls; y = ++calls; }
y
// CHECK-NEXT: (int) 2{{$}}

// expected-no-diagnostics
