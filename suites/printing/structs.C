// A plain struct shows its fields, and a user's cling::printValue comes first.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <string>
#include <vector>
struct Base { bool flag = true; };
struct Record : Base { std::string name = "n"; short pair[2] = {1, 2}; unsigned bits : 4; };
Record()
// CHECK: (Record) @0x{{[0-9a-f]+}} { flag = true, name = "n", pair = { 1, 2 }, bits = 0 }{{$}}
class Private { int secret = 1; } hidden;
hidden
// CHECK-NEXT: (Private &) @0x{{[0-9a-f]+$}}

template <class T> struct Box { T value; };
namespace cling {
std::string printValue(const Private *) { return "none of your business"; }
template <class T> std::string printValue(Box<T> *box) { return "box of " + std::to_string(box->value); }
}
hidden
// CHECK-NEXT: (Private &) none of your business{{$}}
std::vector<Box<int>>{{1}, {2}}
// CHECK-NEXT: {{.*}}) { box of 1, box of 2 }{{$}}

// expected-no-diagnostics
