// A class's vtable and type information serve every later input.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <typeinfo>
struct Base { virtual ~Base() {} virtual int id() { return 1; } };
struct Other { virtual int more() { return 0; } };
struct Derived : Other, Base { int id() override; };
int Derived::id() { return 2; }
Base *object = new Derived;
dynamic_cast<Derived *>(object)->id() + object->id()
// CHECK: (int) 4{{$}}
typeid(*object) == typeid(Derived)
// CHECK-NEXT: (bool) true{{$}}
try { throw Derived(); } catch (Base &caught) { object = nullptr; }
object
// CHECK-NEXT: (Base *) nullptr{{$}}

// expected-no-diagnostics
