// -imacros finds its file in the working folder.
// RUN: rm -rf %t && mkdir %t && cd %t && echo '#define V 1' > m.h
// RUN: echo V | %cling -imacros m.h | FileCheck %s
// CHECK: (int) 1{{$}}
