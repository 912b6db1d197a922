// Operations on vectors in device memory.
#pragma once

namespace vecmath {

// y = a * x + y, for float and double.
template <class Real> void axpy(int count, Real a, const Real *x, Real *y);

// The Euclidean length of x. It waits for the device.
float norm(int count, const float *x);

} // namespace vecmath
