// A function of the user's is not the driver's, however it is named.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
extern "C" int cuMine();
int early() { return cuMine(); }
early()
// CHECK-NOT: cannot emulate
// CHECK: cuMine
extern "C" int cuMine() { return 42; }
early()
// CHECK: (int) 42{{$}}
cuInit(0);
// CHECK: cannot emulate the function 'cuInit'
