// .L and .U reach the device side, which needs no GPU to show.
// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-toolkit

.L Inputs/answer.cu
.ptx storeAnswer
// CHECK: .entry _Z11storeAnswerPi(
// CHECK: st.global.b32 {{.*}}, 42;
.U Inputs/answer.cu
.ptx storeAnswer // expected-error {{there is no device code for 'storeAnswer'}}
.L Inputs/absent.cu // expected-error {{'Inputs/absent.cu' file not found}}
