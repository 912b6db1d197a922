// FOREACH: %{type} = float, double
// FOREACH: %{count} = 1, 1000
// RUN: cat %s | %cling -x cuda -DREAL=%{type} -DCOUNT=%{count}
#include <vecmath.h>
#include <warplit/expect.h>
#include "Inputs/upload.h"

std::vector<REAL> x(COUNT), want(COUNT);
for (int i = 0; i < COUNT; ++i) {
  x[i] = (i + 1) / 7.0;
  want[i] = 1.3 * x[i];
}
REAL *y = upload(x);
vecmath::axpy<REAL>(COUNT, 0.3, upload(x), y);
warplit::expect_close(y, want);
