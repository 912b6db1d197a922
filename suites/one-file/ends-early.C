// What follows exit, .q or exec never runs. Its expected errors are unmet, and it draws a warning.
// RUN: rm -rf %t && split-file %s %t && cd %t
// DEFINE: %{verify} = not sh -c '%cling -Xclang -verify' 2>&1 | FileCheck %s
// RUN: cat start exit rest | %{verify}
// RUN: cat start quit rest | %{verify}
// RUN: cat start exec rest | %{verify}
// CHECK: :4: warning: the script ended before this input
// CHECK: :4:{{.*}}expected but not seen on line 4: never
// RUN: cat start exit quit | sh -c '%cling' 2>&1 | count 0
// RUN: cat start fails | not %cling

//--- start
#include <cstdlib>
#include <unistd.h>
//--- exit
exit(0);
//--- quit
.q
//--- exec
execlp("true", "true", nullptr);
//--- fails
execl("/bin/sh", "sh", "-c", "exit 3", nullptr);
//--- rest
int fine = 1; // expected-error {{never}}
