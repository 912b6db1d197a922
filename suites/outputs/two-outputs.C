// -o cannot name the outputs of two sides.
// REQUIRES: cuda-toolkit
// RUN: not %cling -x cuda -E -o %t.out < %s 2>&1 | FileCheck %s
// RUN: not %cling -x cuda -S -o - < %s 2>&1 | FileCheck %s
// RUN: not %cling -x cuda -emit-llvm -o %t.out < %s 2>&1 | FileCheck %s

// CHECK: error: -o names one file{{.*}} --cuda-host-only or --cuda-device-only
