// Under `warplit run` a program starts and ends as its executable would.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: echo typed | %warplit run "my app.cpp" weak.c strong.c -- 'a b' -- | FileCheck %s --match-full-lines
// CHECK: constructed
// CHECK-NEXT: my app|a b|--|typed|2
// CHECK-NEXT: at exit
// CHECK-NEXT: destroyed
// RUN: sh -c '%warplit run status.cpp; echo $?' | FileCheck %s --check-prefix=STATUS
// STATUS: {{^}}7{{$}}
// RUN: not --crash %warplit run throws.cpp 2>&1 | FileCheck %s --check-prefix=THROWS
// THROWS: terminate called after throwing an instance of 'int'
// RUN: not --crash %warplit run crashes.c

//--- my app.cpp
#include <cstdlib>
#include <iostream>
extern "C" int choice();
struct Global {
  Global() { std::cout << "constructed\n"; }
  ~Global() { std::cout << "destroyed\n"; }
} global;
int main(int count, char **arguments) {
  std::atexit([] { std::cout << "at exit\n"; });
  for (int i = 0; i < count; ++i)
    std::cout << arguments[i] << '|';
  std::string word;
  std::cin >> word;
  std::cout << word << '|' << choice() << '\n';
}
//--- weak.c
__attribute__((weak)) int choice(void) { return 1; }
//--- strong.c
int choice(void) { return 2; }
//--- status.cpp
#include <cstdlib>
#include <thread>
int main() { std::thread([] { std::exit(7); }).join(); }
//--- throws.cpp
int main() { throw 1; }
//--- crashes.c
int main(void) { return *(volatile int *)0; }
