// The library's public definitions reach its tests, and its private ones do not.
// RUN: (echo started; cat %s | %cling -x cuda) | FileCheck %s -DSIZE=$(expr 4 '*' 32)
// CHECK: started
#ifdef VECMATH_MAX_BLOCKS
#error "this is private to the library"
#endif
VECMATH_BLOCK
// CHECK: (int) [[SIZE]]{{$}}
