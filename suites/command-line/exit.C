// exit ends the script after its destructors, and cannot hide a failure of -verify.
// RUN: cat %s | not sh -c '%cling -DSTATUS=3' 2>&1 | FileCheck %s --implicit-check-not=unreached
// RUN: cat %s | sh -c '%cling -DSTATUS=0' 2>&1 | FileCheck %s
// RUN: cat %s | not sh -c '%cling -DSTATUS=0 -Xclang -verify'
// RUN: cat %s | not sh -c '%cling -DSTATUS=0 -DQUICK -Xclang -verify' 2>&1 | not grep destroyed

#include <cstdio>
#include <cstdlib>
struct Last { ~Last() { puts("destroyed"); } } last;
#ifdef QUICK
_Exit(STATUS);
#endif
exit(STATUS); // expected-warning {{never given}}
puts("unreached");
// CHECK: destroyed
