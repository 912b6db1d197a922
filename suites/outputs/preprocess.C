// -E reads standard input once, and feeds it to both sides.
// REQUIRES: cuda-toolkit
// RUN: echo 'ARCH is __CUDA_ARCH__' > %t.cu
// RUN: cat %t.cu | %cling -x cuda --cuda-gpu-arch=sm_80 -E | FileCheck %s --check-prefixes=HOST,DEVICE
// RUN: cat %t.cu | %cling -x cuda -E --cuda-host-only | FileCheck %s --check-prefix=HOST --implicit-check-not='ARCH is'
// RUN: cat %t.cu | %cling -x cuda --cuda-gpu-arch=sm_80 -E --cuda-device-only -o %t.ii
// RUN: FileCheck %s --check-prefix=DEVICE --implicit-check-not='ARCH is' < %t.ii

// HOST: ARCH is __CUDA_ARCH__
// DEVICE: ARCH is 800{{$}}
