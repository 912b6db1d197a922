// -emit-llvm gives a module for each side.
// REQUIRES: cuda-toolkit
// RUN: cat %S/Inputs/scale.cu | %cling -x cuda -S -emit-llvm | FileCheck %s --check-prefixes=HOST,DEVICE
// RUN: cat %S/Inputs/scale.cu | %cling -x cuda -emit-llvm --cuda-device-only | FileCheck %s --check-prefix=DEVICE --implicit-check-not=x86_64

// HOST: target triple = "x86_64
// HOST: define {{.*}} @_Z6onHosti(
// DEVICE: target triple = "nvptx64-nvidia-cuda"
// DEVICE: define {{.*}}ptx_kernel void @_Z5scalePf(
