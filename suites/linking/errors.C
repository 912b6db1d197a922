// A missing or doubled symbol is an error that names the files, and nothing runs.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: not %warplit run main.cpp 2>&1 | FileCheck %s --check-prefix=MISSING --implicit-check-not=ran
// MISSING: error: 'helper()' is used in main.cpp, and has no definition
// RUN: not %warplit run main.cpp helper.cpp again.cpp 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: 'helper()' is defined twice: in helper.cpp and in again.cpp
// RUN: not %warplit run main.cpp helper.cpp kernel.cu 2>&1 | FileCheck %s --check-prefix=DEVICE
// The messages are the interpreter's own.
// UNSUPPORTED: compiler-nvcc
// DEVICE: error: cannot link kernel 'k()': 'part()', used by 'k()' in kernel.cu, has no definition
// RUN: not %warplit run helper.cpp 2>&1 | FileCheck %s --check-prefix=MAIN
// MAIN: error: none of the files defines main
// RUN: not %warplit run main.cpp broken.c absent.cu 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: cannot link absent.cu: there is no such file
// RUN: not %warplit run main.cpp broken.c 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN: {{^}}broken.c:1:9: error: expected expression
// RUN: not %warplit run main.cpp script 2>&1 | FileCheck %s --check-prefix=KIND
// KIND: error: cannot link script: its suffix is none of
// RUN: not %warplit run main.cpp ./main.cpp 2>&1 | FileCheck %s --check-prefix=NAMED
// NAMED: error: ./main.cpp is named twice
// RUN: cat script | not %cling 2>&1 | FileCheck %s --check-prefix=SCRIPT
// SCRIPT: error: redefinition of 'helper'
// SCRIPT: note: .L reads files as one text; to give each its own statics, use '.link'
// SCRIPT: error: cannot link kernel.cu: it is CUDA, which a script can link only under -x cuda
// SCRIPT: error: 'helper()' is defined in again.cpp, and by the script already
// SCRIPT: (int) 1{{$}}
// REQUIRES: cuda-toolkit

//--- main.cpp
#include <cstdio>
int helper();
int neverCalled() { return helper(); }
int main() { puts("ran"); }
//--- helper.cpp
int helper() { return 1; }
//--- again.cpp
int helper() { return 2; }
//--- kernel.cu
__device__ void part();
__global__ void k() { part(); }
//--- broken.c
int n = ;
//--- script
.L helper.cpp
.L again.cpp
.link kernel.cu
.link again.cpp
helper()
