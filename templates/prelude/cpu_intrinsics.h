// CUDA's intrinsics for numbers, whose names begin with two underscores.
#pragma once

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

#define VK_REINTERPRET(name, From, To) VK_FUNCTION(To, name, (From x), __builtin_bit_cast(To, x))

// clang-format off
VK_REINTERPRET(__float_as_int, float, int)
VK_REINTERPRET(__float_as_uint, float, unsigned)
VK_REINTERPRET(__int_as_float, int, float)
VK_REINTERPRET(__uint_as_float, unsigned, float)
VK_REINTERPRET(__double_as_longlong, double, long long)
VK_REINTERPRET(__longlong_as_double, long long, double)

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
