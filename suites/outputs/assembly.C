// -S gives the host's assembly and then the PTX.
// REQUIRES: cuda-toolkit
// RUN: cat %S/Inputs/scale.cu | %cling -x cuda --cuda-gpu-arch=sm_80 -S | FileCheck %s --check-prefixes=HOST,DEVICE
// RUN: %cling -x cuda -S --cuda-host-only %S/Inputs/scale.cu | FileCheck %s --check-prefix=HOST --implicit-check-not=.entry
// RUN: %cling -x cuda --cuda-gpu-arch=sm_80 -S --cuda-device-only %S/Inputs/scale.cu -o %t.ptx
// RUN: FileCheck %s --check-prefix=DEVICE --implicit-check-not=onHost < %t.ptx

// HOST: _Z6onHosti:
// HOST: 12345{{[^0-9]}}
// DEVICE: .target sm_80{{$}}
// DEVICE: .entry _Z5scalePf(
// DEVICE: mul.f32
