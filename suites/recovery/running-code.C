// An exception or a crash ends its input, which leaves nothing behind.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <stdexcept>
int fail() { throw std::runtime_error("no luck"); }
int value = fail(); // expected-error {{uncaught exception of type 'std::runtime_error': no luck}}
int value = *(volatile int *)nullptr; // expected-error {{this input crashed with SIGSEGV at address 0x0}}
int endless(int n) { return n < 0 ? 0 : endless(n + 1) + 1; }
endless(0); // expected-error {{crashed with SIGSEGV}}
int undefined();
int value = undefined(); // expected-error {{'undefined()' is used, and has no definition}}
struct Fragile { ~Fragile() { *(volatile int *)nullptr = 1; } };
Fragile destroyedAtTheEnd; // expected-error {{crashed with SIGSEGV}}
int value = 3
// CHECK: (int) 3{{$}}
