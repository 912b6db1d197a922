// What both compilers say is shown once, and a rejected input fails the script.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s --implicit-check-not=error:
// REQUIRES: cuda-toolkit

int broken = missing;
// CHECK: error-shown-once.C:[[@LINE-1]]:14: error: use of undeclared identifier 'missing'
