// A main that nothing calls draws a warning, in a script and in a file argument.
// The messages are the interpreter's own.
// UNSUPPORTED: compiler-nvcc
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: sh -c '%cling < idle.cpp' 2>&1 | FileCheck %s
// RUN: sh -c '%cling idle.cpp' 2>&1 | FileCheck %s
// CHECK: :1: warning: main is never called; call it, or run the file with 'warplit run'
// RUN: echo 'main();' | cat idle.cpp - | sh -c '%cling' 2>&1 | count 0
// RUN: echo '.L idle.cpp' | sh -c '%cling' 2>&1 | count 0

//--- idle.cpp
int main() { return 1; }
