// A variant prints what it holds.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s
#include <string>
#include <variant>

std::variant<int, std::string, int> either(std::in_place_index<2>, 7)
// CHECK: &) 7{{$}}
either = "text"
// CHECK-NEXT: &) "text"{{$}}
std::variant<std::monostate, int>()
// CHECK-NEXT: >) {}{{$}}

// expected-no-diagnostics
