// With AllowRedefinition a new definition takes the name, and old users keep the old one.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

int value = 1; // expected-note {{previous definition is here}}
int value = 2; // expected-error {{redefinition of 'value'}}
gClingOpts->AllowRedefinition = 1;
int get() { return value; }
int user() { return get(); }
struct S { int a; };
double value = 2.5;
int get() { return 20; }
int get() { return 30; }
struct S { char b = 'b'; };
value + get() + user()
// CHECK: (double) 33.500000{{$}}
S().b
// CHECK-NEXT: (char) 'b'{{$}}
