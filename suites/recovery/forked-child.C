// A child that the script forks ends by itself, and leaves the script to its parent.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>
int statusOf(pid_t child) { int status; waitpid(child, &status, 0); return WEXITSTATUS(status); }
pid_t leaving = fork(); if (leaving == 0) exit(7);
statusOf(leaving)
// CHECK: (int) 7{{$}}
pid_t returning = fork();
statusOf(returning)
// CHECK-NEXT: (int) 0{{$}}

// expected-no-diagnostics
