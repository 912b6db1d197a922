// nvcc includes <time.h>. A script gets it when it needs it, and until then may use its names.
// RUN: cat %s | %cling -x cuda -Xclang -verify | FileCheck %s
// RUN: %cling -x cuda 'float time = 2;' 'time + 1' | FileCheck %s --check-prefix=OWN
// OWN: (float) 3.0
// REQUIRES: cuda-toolkit
absent; // expected-error {{use of undeclared identifier 'absent'}}
time(nullptr) > 0
// CHECK: (bool) true
