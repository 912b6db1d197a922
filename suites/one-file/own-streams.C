// A child cannot read the script away, and output that cannot be written fails it.
// RUN: cat %s | %cling | FileCheck %s
// RUN: not %cling 1 > /dev/full
// RUN: not %cling '#include <cstdio>' 'puts("lost");' > /dev/full
#include <cstdlib>
system("test /dev/stdin -ef /dev/null")
// CHECK: (int) 0{{$}}
