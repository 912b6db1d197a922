// --ptrcheck stops an input before it uses a bad pointer.
// RUN: cat %s | %cling --ptrcheck -Xclang -verify 2>&1 | FileCheck %s
// RUN: cat %s | not %cling --ptrcheck

struct Node { int value; Node *next; } last{1, nullptr};
int reached = 0;
last.next->value = 2, reached = 1; // expected-warning {{null passed to a callee that requires a non-null argument}}
int read(int *pointer) { return *pointer; } // expected-warning {{invalid memory pointer passed to a callee: 0x8}}
reached = read((int *)8);
read(&last.value) + reached
// CHECK: (int) 1
