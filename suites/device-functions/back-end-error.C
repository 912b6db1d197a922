// What the back end has no instruction for rejects one kernel, and the script goes on.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
__global__ void wide(_BitInt(128) *n, _Float16 *r) { *r = (_Float16)*n; }
.ptx wide
// CHECK: :[[@LINE-1]]{{.*}} error: LLVM cannot generate code
__global__ void fine(int *p) { *p = 1; }
.ptx fine
// CHECK: .entry
