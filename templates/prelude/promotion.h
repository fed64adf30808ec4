// As in <cmath>, and so under nvcc, a math function takes integers and mixed types as double. NVRTC
// alone finds sqrt(2) ambiguous.
#pragma once

// clang-format off
#define VK_UNARY_MATH(X)                                                                           \
  X(sqrt) X(cbrt) X(fabs) X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p)        \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)  \
  X(floor) X(ceil) X(trunc) X(round) X(rint) X(nearbyint) X(erf) X(erfc) X(lgamma) X(tgamma)
#define VK_BINARY_MATH(X)                                                                          \
  X(pow) X(atan2) X(hypot) X(fmod) X(remainder) X(copysign) X(nextafter) X(fdim)
// clang-format on

#define VK_PROMOTE_1(name)                                                                         \
  template <class T> inline double name(T x) {                                                     \
    return name((double)x);                                                                        \
  }
#define VK_PROMOTE_2(name)                                                                         \
  template <class X, class Y> inline double name(X x, Y y) {                                       \
    return name((double)x, (double)y);                                                             \
  }

// For after the functions of float and double have been declared.
#define VK_PROMOTE_MATH                                                                            \
  VK_UNARY_MATH(VK_PROMOTE_1) VK_BINARY_MATH(VK_PROMOTE_2) VK_PROMOTE_2(fmin) VK_PROMOTE_2(fmax)
