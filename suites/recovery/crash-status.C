// A crash is reported with its line, and the process still dies of it.
// The messages are the interpreter's own.
// UNSUPPORTED: compiler-nvcc
// RUN: cat %s | not --crash %cling 2>&1 | FileCheck %s

#include <cstdlib>
*(volatile int *)8 = 1;
// CHECK: crash-status.C:[[@LINE-1]]: error: this input crashed with SIGSEGV at address 0x8
abort();
// CHECK-NEXT: crash-status.C:[[@LINE-1]]: error: the program aborted or crashed in this input
