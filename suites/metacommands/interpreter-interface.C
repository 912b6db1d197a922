// A script drives its own interpreter.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include "cling/Interpreter/Interpreter.h"
gCling->declare("int made = 4;");
gCling->process("made * 2");
// CHECK: (int) 8{{$}}
gCling->execute("++made");
made
// CHECK-NEXT: (int) 5{{$}}
gCling->parse("int broken = missing;") == cling::Interpreter::kFailure // expected-error {{undeclared identifier 'missing'}}
// CHECK-NEXT: (bool) true{{$}}
gCling->loadFile("../load-file/Inputs/histogram.h");
histogram()
// CHECK-NEXT: (int) 33{{$}}
