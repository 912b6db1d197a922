// -p takes each file's flags from a build's list of commands, and @FILE takes flags from a file.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %warplit run -p build src/kernel.cu src/main.cpp | FileCheck %s
// RUN: cat script | %cling -x cuda -p build/compile_commands.json | FileCheck %s
// RUN: printf '\357\273\277-p build\r\n"src/kernel.cu"\tsrc/main.cpp' > flags
// RUN: %warplit run @flags | FileCheck %s
// CHECK: {{^}}one two 800 5{{$}}
// RUN: not %warplit run -p src src/main.cpp 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: cannot read {{.*}}src/compile_commands.json: No such file
// RUN: echo @loop > loop && not %warplit run @loop 2>&1 | FileCheck %s --check-prefix=LOOP
// LOOP: error: more than 256 files of flags were read; does loop name itself?
// REQUIRES: cuda-toolkit

//--- build/compile_commands.json
[{"directory": ".", "file": "../src/kernel.cu",
  "command": "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DSIZE=5 --options-file includes.rsp -std=c++17 \"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" -Xcompiler=-fPIC -Werror all-warnings -MD -MT k.o -MF k.o.d -x cu -c ../src/kernel.cu -o k.o"},
 {"directory": ".", "file": "../src/main.cpp",
  "arguments": ["g++", "-DNAME=\"one two\"", "-isystem", "../my include", "-Wlogical-op", "-Werror", "-o", "m.o", "-c", "../src/main.cpp"]}]
//--- build/includes.rsp
-I"../my include"
//--- my include/api.h
int size(), architecture(), show();
//--- src/kernel.cu
#include <api.h>
#ifdef NAME
#error "another file's flag"
#endif
int size() { return SIZE; }
int architecture() { return __CUDA_ARCH_LIST__; }
//--- src/main.cpp
#include <api.h>
#include <cstdio>
int show() { return printf("%s %d %d\n", NAME, architecture(), size()); }
int main() { show(); }
//--- script
#include <api.h>
.link src/kernel.cu src/main.cpp
show();
