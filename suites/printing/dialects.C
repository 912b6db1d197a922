// The two dialects differ in enumerators, places and the note on a printed comparison.
// RUN: cat %s | not %cling 2>&1 | FileCheck %s --check-prefix=OURS --implicit-check-not=note:
// RUN: cat %s | %cling --compat=cling1 2>&1 | FileCheck %s --check-prefix=CLING

enum Fruit { apple };
apple
// OURS: (Fruit) (Fruit::apple) : (unsigned int) 0
// CLING: (Fruit) (apple) : (unsigned int) 0
int n = 1;
n == 1
// CLING: use '=' to turn this equality comparison into an assignment
missing;
// OURS: dialects.C:[[@LINE-1]]:1: error:
// CLING: input_line_{{[0-9]+}}:2:{{[0-9]+}}: error:
