// Both sides know a loaded host function that calls the runtime.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-runtime

.L Inputs/runtimeVersion.cpp
runtimeMajorVersion() == CUDART_VERSION / 1000
// CHECK: (bool) true{{$}}

// expected-no-diagnostics
