// A launch from device code makes the calls that nvcc makes, since the older ones lose tail launches.
// RUN: cat %s | %cling -x cuda -rdc=true -ptx | FileCheck %s --implicit-check-not='LaunchDevice,'
// REQUIRES: cuda-toolkit
__global__ void child(int) {}
__global__ void parent() { child<<<2, 3, 0, cudaStreamTailLaunch>>>(7); }
// CHECK: call{{.*}}__cudaCDP2GetParameterBufferV2,
// CHECK: call{{.*}}__cudaCDP2LaunchDeviceV2,
