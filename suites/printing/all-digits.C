// `.p` gives floats all their digits, takes ranges, and reads no bad pointer.
// RUN: cat %s | %cling -DT=1 -Dvalue=2 -Dtext=3 -Xclang -verify 2>&1 | FileCheck %s --match-full-lines
// RUN: echo '.p "text"[0:1]' | not %cling -x c 2>&1 | grep 'but not in C'

.p 0.1 + 0.2
// CHECK: (double) 0.30000000000000004
.p 16777217.0f; // A comment.
// CHECK-NEXT: (float) 16777216.0f
// printf's %.20Le gives the same.
.p 1.0L / 3
// CHECK-NEXT: (long double) 3.33333333333333333342e-01L
int squares[] = {0, 1, 4, 9}, *middle = squares + 2;
.p middle[-1:T ? 1 : 2]
// CHECK-NEXT: (int[]) { 1, 4 }
.p squares[T ? 3 : 2]
// CHECK-NEXT: (int) 9
.p middle[1:1]
// CHECK-NEXT: (int[]) {}
.p middle[1:0]
// CHECK-NEXT: (int[]) <invalid range>
.p ((int *)8)[0:1]
// CHECK-NEXT: (int[]) { @0x8 <invalid memory address> }
struct { int bits : 3; } packed = {-2};
.p packed.bits
// CHECK-NEXT: (int) -2
// expected-error@+1 {{undeclared identifier 'absent'}}
.p absent[0:1]
// expected-error@+1 {{the range has no end}}
.p squares[1:]
// expected-error@+1 {{.p needs a VALUE}}
.p
