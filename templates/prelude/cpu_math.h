// CUDA's math library and intrinsics, on the C library's.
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

// Float to integer as the GPU does it: saturating, and NaN gives 0.
template <class I, class F> inline I vk_convert(F whole, I lowest, I highest) {
  return whole != whole        ? 0
         : whole <= (F)lowest  ? lowest
         : whole >= (F)highest ? highest
                               : (I)whole;
}
#define VK_CONVERT(name, F, I, lowest, highest)                                                    \
  inline I name##_rn(F x) {                                                                        \
    return vk_convert<I>(rint(x), lowest, highest);                                                \
  }                                                                                                \
  inline I name##_rz(F x) {                                                                        \
    return vk_convert<I>(trunc(x), lowest, highest);                                               \
  }                                                                                                \
  inline I name##_rd(F x) {                                                                        \
    return vk_convert<I>(floor(x), lowest, highest);                                               \
  }                                                                                                \
  inline I name##_ru(F x) {                                                                        \
    return vk_convert<I>(ceil(x), lowest, highest);                                                \
  }
VK_CONVERT(__float2int, float, int, INT_MIN, INT_MAX)
VK_CONVERT(__float2uint, float, unsigned, 0, UINT_MAX)
VK_CONVERT(__float2ll, float, long long, LLONG_MIN, LLONG_MAX)
VK_CONVERT(__float2ull, float, unsigned long long, 0, ULLONG_MAX)
VK_CONVERT(__double2uint, double, unsigned, 0, UINT_MAX)
VK_CONVERT(__double2ull, double, unsigned long long, 0, ULLONG_MAX)
VK_CONVERT(__double2int, double, int, INT_MIN, INT_MAX)
VK_CONVERT(__double2ll, double, long long, LLONG_MIN, LLONG_MAX)

#define VK_FUNCTION(result, name, parameters, value)                                               \
  inline result name parameters {                                                                  \
    return value;                                                                                  \
  }
#define VK_REINTERPRET(name, From, To) VK_FUNCTION(To, name, (From x), __builtin_bit_cast(To, x))

// clang-format off
VK_REINTERPRET(__float_as_int, float, int)
VK_REINTERPRET(__float_as_uint, float, unsigned)
VK_REINTERPRET(__int_as_float, int, float)
VK_REINTERPRET(__uint_as_float, unsigned, float)
VK_REINTERPRET(__double_as_longlong, double, long long)
VK_REINTERPRET(__longlong_as_double, long long, double)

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
VK_FUNCTION(int, __popc, (unsigned x), __builtin_popcount(x))
VK_FUNCTION(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
VK_FUNCTION(int, __clz, (int x), x ? __builtin_clz(x) : 32)
VK_FUNCTION(int, __clzll, (long long x), x ? __builtin_clzll(x) : 64)
VK_FUNCTION(int, __ffs, (int x), __builtin_ffs(x))
VK_FUNCTION(int, __ffsll, (long long x), __builtin_ffsll(x))
VK_FUNCTION(int, vk_low_24, (unsigned x), (int)(x << 8) >> 8)
VK_FUNCTION(int, __mul24, (int a, int b), (int64_t)vk_low_24(a) * vk_low_24(b))
VK_FUNCTION(unsigned, __umul24, (unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
VK_FUNCTION(unsigned, __sad, (int a, int b, unsigned sum), sum + max(a, b) - min(a, b))
VK_FUNCTION(unsigned, __usad, (unsigned a, unsigned b, unsigned sum), sum + max(a, b) - min(a, b))
VK_FUNCTION(int, __mulhi, (int a, int b), (long long)a * b >> 32)
VK_FUNCTION(unsigned, __umulhi, (unsigned a, unsigned b), (uint64_t)a * b >> 32)
VK_FUNCTION(int64_t, __mul64hi, (int64_t a, int64_t b), (__int128)a * b >> 64)
VK_FUNCTION(uint64_t, __umul64hi, (uint64_t a, uint64_t b), (unsigned __int128)a * b >> 64)
VK_FUNCTION(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned shift),
            ((uint64_t)high << 32 | low) << (shift & 31) >> 32)
VK_FUNCTION(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned shift),
            ((uint64_t)high << 32 | low) >> (shift & 31))

// The GPU's quick approximations are the full functions here.
VK_FUNCTION(float, __expf, (float x), expf(x))
VK_FUNCTION(float, __exp10f, (float x), exp10f(x))
VK_FUNCTION(float, __logf, (float x), logf(x))
VK_FUNCTION(float, __log2f, (float x), log2f(x))
VK_FUNCTION(float, __log10f, (float x), log10f(x))
VK_FUNCTION(float, __sinf, (float x), sinf(x))
VK_FUNCTION(float, __cosf, (float x), cosf(x))
VK_FUNCTION(float, __tanf, (float x), tanf(x))
VK_FUNCTION(void, __sincosf, (float x, float *s, float *c), sincosf(x, s, c))
VK_FUNCTION(float, __powf, (float x, float y), powf(x, y))
VK_FUNCTION(float, __fdividef, (float x, float y), x / y)
VK_FUNCTION(float, __saturatef, (float x), min(max(x, 0.f), 1.f))
VK_FUNCTION(float, __fadd_rn, (float x, float y), x + y)
VK_FUNCTION(float, __fsub_rn, (float x, float y), x - y)
VK_FUNCTION(float, __fmul_rn, (float x, float y), x * y)
VK_FUNCTION(float, __fdiv_rn, (float x, float y), x / y)
VK_FUNCTION(float, __fmaf_rn, (float x, float y, float z), fmaf(x, y, z))
VK_FUNCTION(float, __frcp_rn, (float x), 1 / x)
VK_FUNCTION(float, __fsqrt_rn, (float x), sqrtf(x))
VK_FUNCTION(float, __frsqrt_rn, (float x), rsqrtf(x))
VK_FUNCTION(double, __dadd_rn, (double x, double y), x + y)
VK_FUNCTION(double, __dsub_rn, (double x, double y), x - y)
VK_FUNCTION(double, __dmul_rn, (double x, double y), x * y)
VK_FUNCTION(double, __ddiv_rn, (double x, double y), x / y)
VK_FUNCTION(double, __fma_rn, (double x, double y, double z), fma(x, y, z))
VK_FUNCTION(double, __dsqrt_rn, (double x), sqrt(x))
VK_FUNCTION(float, __double2float_rn, (double x), x)
VK_FUNCTION(float, __ll2float_rn, (long long x), x)
VK_FUNCTION(float, __int2float_rn, (int x), x)
VK_FUNCTION(float, __uint2float_rn, (unsigned x), x)
// clang-format on

inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) {
  return __brevll(x) >> 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int i = 0; i < 4; i++)
    result |= (((uint64_t)high << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
