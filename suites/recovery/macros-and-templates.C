// A rejected input leaves no macro, no include guard and no instantiation behind.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

template <class T> constexpr int size = sizeof(T);
struct Late;
#if 1
#define LEAKED 1
#include <vector>
static_assert(false, "stop"); // expected-error {{stop}}
#endif
int LEAKED = 2;
#include <vector>
size<Late> // expected-error@-9 {{incomplete type}} expected-note@-8 {{forward declaration}} expected-note {{in instantiation}}
struct Late { char bytes[3]; };
std::vector<int>{LEAKED, size<Late>}
// CHECK: (std::vector<int>) { 2, 3 }{{$}}
