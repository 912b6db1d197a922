// Another compiler's objects call the script and are called by it, with their initialisers, their
// exceptions and the C library's variables. Of an archive, only the members in use are linked.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: c++ -O2 -c greet.cpp used.cpp unused.cpp && ar rcs libparts.a used.o unused.o
// RUN: cat script | %cling 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=unused
// CHECK: greet starts
// CHECK-NEXT: hello 6
// CHECK-NEXT: caught 6
// CHECK-NEXT: used starts
// CHECK-NEXT: (int) 42
// CHECK-NEXT: greet ends
// CHECK-NEXT: greet starts
// CHECK-NEXT: hello 6
// CHECK-NEXT: greet ends
// RUN: %warplit run main.cpp -L. -lparts
// RUN: c++ -c -fno-pic greet.cpp -o fixed.o && c++ -c local.cpp && head -c 200 greet.o > cut.o
// RUN: not %warplit run main.cpp libparts.a fixed.o number.cpp 2>&1 | FileCheck %s --check-prefix=FIXED
// FIXED: error: cannot link fixed.o: it is not position-independent; compile it with -fPIC
// RUN: not %warplit run local.o 2>&1 | FileCheck %s --check-prefix=LOCAL
// LOCAL: error: cannot link local.o: it uses thread-local variables
// RUN: not %warplit run cut.o 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: error: cannot link cut.o: it is not a sound object file

//--- greet.cpp
#include <cstdio>
#include <iostream>
int number();
static struct Life {
  Life() { fputs("greet starts\n", stdout); }
  ~Life() { puts("greet ends"); }
} life;
void greet(bool throws) {
  std::cout << "hello " << number() << std::endl;
  if (throws)
    throw number();
}
//--- used.cpp
#include <cstdio>
static int base = puts("used starts") >= 0 ? 40 : 0;
int used() { return base + 2; }
//--- unused.cpp
#include <cstdio>
int undefined();
thread_local int local;
int unused = puts("unused starts") + undefined() + local;
//--- local.cpp
thread_local int local;
int main() { return local; }
//--- number.cpp
int number() { return 6; }
//--- main.cpp
int used();
int main() { return used() != 42; }
//--- script
#include <cstdio>
int number() { return 6; }
void greet(bool);
int used();
try { throw 1; } catch (int) {}
.link greet.o libparts.a
try { greet(true); } catch (int n) { printf("caught %d\n", n); }
used()
.link greet.o
greet(false);
