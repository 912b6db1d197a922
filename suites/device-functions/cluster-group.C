// cooperative_groups::this_cluster() is there for sm_90.
// RUN: cat %s | %cling -x cuda -S --cuda-device-only --cuda-gpu-arch=sm_90 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit
#include <cooperative_groups.h>
__global__ void k() { cooperative_groups::this_cluster().sync(); }
// CHECK: barrier.cluster
