// -fsyntax-only checks the sides that it is asked to, and runs nothing.
// REQUIRES: cuda-toolkit
// RUN: %cling -x cuda -fsyntax-only --cuda-host-only < %s 2>&1 | count 0
// RUN: not %cling -x cuda -fsyntax-only --cuda-device-only < %s 2>&1 | FileCheck %s
// RUN: not %cling -x cuda -fsyntax-only < %s 2>&1 | FileCheck %s

printf("ran\n");
#ifdef __CUDA_ARCH__
static_assert(false, "on the device");
// CHECK: syntax-only.C:[[@LINE-1]]:15: error: static assertion failed: on the device
#endif
