// Where a line break can be read both ways and the layout does not say, both readings are shown.
// RUN: cat %s | not %cling 2>&1 | FileCheck %s
int a = 5, b = 2, *p = &b;
a
-b
// CHECK: (int) 5{{$}}
// CHECK-NEXT: (int) -2{{$}}
a
*p = 3;
// CHECK-NEXT: (int) 5{{$}}
int c = a
- b;
// CHECK-NEXT: :[[@LINE-2]]: error: this is either the one input 'int c = a - b;', or the two inputs 'int c = a' and '- b;'
