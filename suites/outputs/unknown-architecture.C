// A bad architecture or toolkit is refused with what to do.
// REQUIRES: cuda-toolkit
// RUN: not %cling -x cuda --cuda-gpu-arch=sm_999 < %s 2>&1 | FileCheck %s --check-prefix=ARCH
// RUN: not %cling -x cuda --cuda-path=%S < %s 2>&1 | FileCheck %s --check-prefix=PATH

// ARCH: 'sm_999' is not an architecture of CUDA {{.*}}; leave the flag out{{.*}} sm_90
// PATH: outputs is not a CUDA toolkit: it has no nvvm/libdevice
