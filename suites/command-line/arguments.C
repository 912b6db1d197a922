// Arguments are files to run and code to evaluate.
// RUN: %cling -DBASE=40 %s 'twice(base)' 2>&1 | FileCheck %s
// RUN: not %cling absent.C 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %cling --no-such-flag < %s 2>&1 | FileCheck %s --check-prefix=FLAG

int base = BASE;
base += 2;
int twice(int n) { return 2 * n; }
int arguments() { return base; }
// CHECK: (int) 42{{$}}
// CHECK-NEXT: (int) 84{{$}}
// ABSENT: 'absent.C' file not found
// FLAG: unknown argument: '--no-such-flag'
