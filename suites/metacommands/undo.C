// .undo runs destructors, frees names and relinks what stays.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <cstdio>
struct Noisy { ~Noisy() { puts("destroyed"); } };
int part();
int whole() { return part() + 1; }
.storeState "before"
Noisy noisy;
int part() { return 1; }
whole()
// CHECK: (int) 2{{$}}
.undo 3
// CHECK-NEXT: destroyed{{$}}
.compareState "before"
.storeState "before"
double noisy = 0.5;
int part() { return 10; }
.compareState "before"
// CHECK-NEXT: Differences since 'before':{{$}}
// CHECK-NEXT: + double noisy = 0.5;{{$}}
// CHECK-NEXT: + int part() { return 10; }{{$}}
whole()
// CHECK-NEXT: (int) 11{{$}}
.undo many // expected-error {{'many' is not a number of inputs}}
