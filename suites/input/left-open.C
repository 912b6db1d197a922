// Input that the script never closes is an error at the place where it opened.
// RUN: cat %s | not %cling 2>&1 | FileCheck %s

// CHECK: left-open.C:[[@LINE+2]]: error: the script ends before the '{' that opens here is complete
int f()
{
  return 1;
