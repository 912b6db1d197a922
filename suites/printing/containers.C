// Arrays, containers, tuples and smart pointers.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>
int grid[2][2] = {{1, 2}, {3, 4}}
// CHECK: (int[2][2]) { { 1, 2 }, { 3, 4 } }{{$}}
std::vector<int>()
// CHECK-NEXT: (std::vector<int>) {}{{$}}
std::vector<bool>{true, false}
// CHECK-NEXT: (std::vector<bool>) { true, false }{{$}}
std::map<std::string, std::vector<char>> index{{"a", {'x'}}, {"b", {}}};
index
// CHECK-NEXT: {{.*}} &) { "a" => { 'x' }, "b" => {} }{{$}}
std::make_tuple(1, 2.0f, std::make_pair('c', "d"))
// CHECK-NEXT: {{.*}}) { 1, 2.00000f, { 'c', "d" } }{{$}}
std::optional<int>(4)
// CHECK-NEXT: (std::optional<int>) 4{{$}}
std::make_shared<int>(1)
// CHECK-NEXT: {{.*}}) std::shared_ptr -> 0x{{[0-9a-f]+$}}
*(std::string *)16
// CHECK-NEXT: (std::string &) @0x10 <invalid memory address>{{$}}

struct Tree { std::vector<Tree> children; };
Tree{{Tree{}, Tree{}}}
// CHECK-NEXT: (Tree) @0x{{[0-9a-f]+}} { children = { { children = {} }, { children = {} } } }{{$}}

// expected-no-diagnostics
