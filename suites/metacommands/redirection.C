// Output goes to a file and comes back.
// RUN: cat %s | env OUT=%t.out %cling 2>&1 | FileCheck %s --implicit-check-not=int
// RUN: FileCheck %s --check-prefix=FILE --implicit-check-not=int < %t.out

.> $OUT
1
.>
2
// CHECK: (int) 2
.>> $OUT
3
// FILE: (int) 1
// FILE-NEXT: (int) 3
