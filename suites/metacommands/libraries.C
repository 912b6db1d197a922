// A library of the system's loads by .L, by -l and by pragma, and not before.
// RUN: cat %s | %cling -Xclang -verify=late 2>&1 | FileCheck %s
// RUN: cat %s | %cling -latomic -Xclang -verify=early 2>&1 | FileCheck %s
// RUN: echo '#pragma cling load("libatomic")' | cat - %s | %cling -Xclang -verify=early 2>&1 | FileCheck %s
// RUN: not %cling -lno_such_library < %s 2>&1 | FileCheck %s --check-prefix=MISSING

extern "C" bool atomic_flag_test_and_set(char *flag);
char flag = 0;
atomic_flag_test_and_set(&flag); // late-error {{'atomic_flag_test_and_set' is used, and has no definition}}
.L libatomic
atomic_flag_test_and_set(&flag); (int)flag
// CHECK: (int) 1
// MISSING: the library 'no_such_library' was not found

// early-no-diagnostics
