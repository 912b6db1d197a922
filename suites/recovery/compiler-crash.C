// A crash of Clang's rejects one input.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

int before = 1;
// expected-error@+1 {{the host compiler crashed on this input}}
#pragma clang __debug crash
before + 1
// CHECK: (int) 2{{$}}
