// An ifunc is called through its resolver, and pthread_atfork links.
// RUN: cat %s | %cling | FileCheck %s
#include <pthread.h>
struct Wide { long a, b, c; };
Wide make(double x, Wide w) { return {w.a, w.b, w.c + long(x)}; }
extern "C" void *choose() { return (void *)make; }
Wide chosen(double, Wide) __attribute__((ifunc("choose")));
chosen(2, {1, 2, 40}).c + pthread_atfork(nullptr, nullptr, nullptr)
// CHECK: (long) 42{{$}}
