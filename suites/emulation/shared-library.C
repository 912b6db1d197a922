// A shared library's calls of the runtime are emulated, or refused by name.
// DEFINE: %{build} = g++ -shared -fPIC -I%cudapath/include -L%cudapath/lib -L%cudapath/lib64 %S/Inputs/runtime-user.cpp
// RUN: %{build} -Wl,-z,now -l:libcudart.so.13 -Wl,-rpath,%cudapath/lib:%cudapath/lib64 -o %t.so
// RUN: %{build} -DSTATIC -Dclear=clear_alone -Dshare=share_alone -lcudart_static -o %t.static.so
// RUN: cat %s | env SHARED=%t.so STATIC=%t.static.so %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s
// REQUIRES: cuda-emulated, cuda-13

.L $SHARED
extern "C" { int clear(int *), clear_alone(int *), share(int *), launch(), *allocated_early(); }
int *cell = allocated_early();
*cell = 5;
clear(cell)
// CHECK: (int) 0{{$}}
cudaDeviceSynchronize();
*cell
// CHECK-NEXT: (int) 0{{$}}
// expected-error@+1 {{cannot emulate the function 'cudaIpcGetMemHandle'}}
share(cell);
// expected-error@+1 {{cannot emulate the kernel 'scale(float*)', which was compiled for a GPU}}
launch();

cudaGetErrorString(cudaSuccess);
.L $STATIC
// expected-error@+1 {{cannot emulate a library's call of the driver, libcuda.so.1, which it also makes if it has a static CUDA runtime}}
clear_alone(cell) != 0
// CHECK-NEXT: (bool) true{{$}}
