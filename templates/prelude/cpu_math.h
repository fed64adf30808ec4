// CUDA's math library, on the C library's.
#pragma once

#include "promotion.h"

// Each function comes as name(double), namef(float) and an overload for float.
#define VK_MATH_1(name)                                                                            \
  extern "C" double name(double) noexcept;                                                         \
  extern "C" float name##f(float) noexcept;                                                        \
  inline float name(float x) {                                                                     \
    return name##f(x);                                                                             \
  }
#define VK_MATH_2(name)                                                                            \
  extern "C" double name(double, double) noexcept;                                                 \
  extern "C" float name##f(float, float) noexcept;                                                 \
  inline float name(float x, float y) {                                                            \
    return name##f(x, y);                                                                          \
  }

VK_UNARY_MATH(VK_MATH_1);
VK_BINARY_MATH(VK_MATH_2);

// sin(pi (x + shift / 2)). Multiples of pi / 2 come off exactly, so its zeros are exact.
inline double vk_sinpi(double x, int shift) {
  double halves = rint(2 * x), angle = M_PI * (x - halves / 2);
  int quadrant = (halves - halves == 0 ? (int)fmod(halves, 4.0) : 0) + shift;
  double value = quadrant & 1 ? cos(angle) : sin(angle);
  return quadrant & 2 ? -value : value;
}

#define VK_MATH_BOTH(T, f)                                                                         \
  extern "C" T fma##f(T, T, T) noexcept;                                                           \
  extern "C" T ldexp##f(T, int) noexcept;                                                          \
  extern "C" T frexp##f(T, int *) noexcept;                                                        \
  extern "C" T modf##f(T, T *) noexcept;                                                           \
  extern "C" long lrint##f(T) noexcept;                                                            \
  extern "C" long lround##f(T) noexcept;                                                           \
  extern "C" long long llrint##f(T) noexcept;                                                      \
  extern "C" long long llround##f(T) noexcept;                                                     \
  extern "C" void sincos##f(T, T *, T *) noexcept;                                                 \
  inline T rsqrt##f(T x) {                                                                         \
    return 1 / sqrt(x);                                                                            \
  }                                                                                                \
  inline T sinpi##f(T x) {                                                                         \
    return vk_sinpi(x, 0);                                                                         \
  }                                                                                                \
  inline T cospi##f(T x) {                                                                         \
    return vk_sinpi(x, 1);                                                                         \
  }                                                                                                \
  inline void sincospi##f(T x, T *s, T *c) {                                                       \
    *s = sinpi##f(x), *c = cospi##f(x);                                                            \
  }                                                                                                \
  inline T norm3d##f(T x, T y, T z) {                                                              \
    return sqrt((double)x * x + (double)y * y + (double)z * z);                                    \
  }                                                                                                \
  inline bool isnan(T x) {                                                                         \
    return x != x;                                                                                 \
  }                                                                                                \
  inline bool isinf(T x) {                                                                         \
    return __builtin_isinf(x);                                                                     \
  }                                                                                                \
  inline bool isfinite(T x) {                                                                      \
    return __builtin_isfinite(x);                                                                  \
  }                                                                                                \
  inline bool signbit(T x) {                                                                       \
    return __builtin_signbit(x);                                                                   \
  }                                                                                                \
  inline T abs(T x) {                                                                              \
    return fabs(x);                                                                                \
  }                                                                                                \
  /* Written out, because the library's fmin and fmax would not vectorise. */                      \
  inline T min(T a, T b) {                                                                         \
    return (a < b) | (b != b) ? a : b;                                                             \
  }                                                                                                \
  inline T max(T a, T b) {                                                                         \
    return (a > b) | (b != b) ? a : b;                                                             \
  }                                                                                                \
  inline T fmin##f(T a, T b) {                                                                     \
    return min(a, b);                                                                              \
  }                                                                                                \
  inline T fmax##f(T a, T b) {                                                                     \
    return max(a, b);                                                                              \
  }

VK_MATH_BOTH(double, );
VK_MATH_BOTH(float, f);

// Mixed arguments meet in the type of their sum, as in CUDA's overloads.
#define VK_MIXED(name, result)                                                                     \
  template <class A, class B> inline auto name(A first, B second)->decltype(first + second) {      \
    decltype(first + second) a = first, b = second;                                                \
    return result;                                                                                 \
  }
VK_MIXED(min, (a < b) | (b != b) ? a : b)
VK_MIXED(max, (a > b) | (b != b) ? a : b)

#define VK_FUNCTION(result, name, parameters, value)                                               \
  inline result name parameters {                                                                  \
    return value;                                                                                  \
  }

// clang-format off
VK_FUNCTION(float, fma, (float x, float y, float z), fmaf(x, y, z))
VK_FUNCTION(float, fmin, (float x, float y), min(x, y))
VK_FUNCTION(float, fmax, (float x, float y), max(x, y))
VK_FUNCTION(float, pow, (float x, int n), powf(x, n))
VK_FUNCTION(float, ldexp, (float x, int n), ldexpf(x, n))
VK_FUNCTION(float, frexp, (float x, int *n), frexpf(x, n))
VK_FUNCTION(float, modf, (float x, float *whole), modff(x, whole))
VK_FUNCTION(float, rsqrt, (float x), rsqrtf(x))
VK_FUNCTION(float, sinpi, (float x), sinpif(x))
VK_FUNCTION(float, cospi, (float x), cospif(x))
VK_FUNCTION(void, sincos, (float x, float *s, float *c), sincosf(x, s, c))
VK_PROMOTE_MATH

VK_FUNCTION(int, abs, (int x), x < 0 ? -x : x)
VK_FUNCTION(long, abs, (long x), x < 0 ? -x : x)
VK_FUNCTION(long long, abs, (long long x), x < 0 ? -x : x)
VK_FUNCTION(long long, llabs, (long long x), abs(x))
// clang-format on
