// Statics, inline functions and thread-local variables are each one thing across inputs.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <thread>
static int count = 0;
static int bump() { return ++count; }
namespace { struct Hidden { int next() { static int n; return ++n; } }; }
bump(); Hidden().next();
bump() * 10 + Hidden().next()
// CHECK: (int) 22{{$}}

thread_local int perThread = bump();
perThread
// CHECK-NEXT: (int) 3{{$}}
std::thread([] { count = perThread * 10; }).join();
count + perThread
// CHECK-NEXT: (int) 43{{$}}

int caller(); extern int late;
int outer() { return caller() + late; }
inline int caller() { return 100; }
int late = 1;
outer()
// CHECK-NEXT: (int) 101{{$}}

// expected-no-diagnostics
