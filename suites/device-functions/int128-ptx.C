// A conversion of an __int128 has PTX.
// RUN: cat %s | %cling -x cuda -S --cuda-device-only 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
__global__ void k(__int128 *n, double *r) { *r = (double)*n; }
// CHECK: .entry
