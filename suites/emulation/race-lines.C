// A report has the user's line for each access, and not a header's.
// RUN: cat %s | not %cling -x cuda 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated
__managed__ int total, seen;
__device__ void count() { atomicAdd(&total, 1); }
__global__ void run() {
  if (threadIdx.x == 0) count();
  else seen = __ldg(&total) + sinf(seen);
}
run<<<1, 2>>>();
// CHECK: thread (1,0,0) of block (0,0,0), at {{.*}}race-lines.C:8, read
// CHECK-SAME: thread (0,0,0) of block (0,0,0), at {{.*}}race-lines.C:5, atomically changed
// CHECK: race-lines.C:8:{{[0-9]+}}: note: {{.*}} 'run'
// CHECK-NEXT: 8 |   else seen = __ldg
