// Floats of 16 bits on the CPU. Each operation is done in double and rounded once, which gives the
// GPU's result for all that it computes exactly.
#pragma once

enum vk_rounding { vk_rn, vk_rz, vk_rd, vk_ru };

inline double vk_round(double x, vk_rounding how) {
  return how == vk_rn ? rint(x) : how == vk_rz ? trunc(x) : how == vk_rd ? floor(x) : ceil(x);
}

template <int Fraction_> struct alignas(2) vk_short_float {
  using Self_ = vk_short_float;
  enum { bias_ = (1 << (14 - Fraction_)) - 1, infinity_ = 0x7fff >> Fraction_ << Fraction_ };

  unsigned short bits_;

  vk_short_float() = default;
  template <class T_, class = decltype(+*(T_ *)0 * 1.0)>
  vk_short_float(T_ value, vk_rounding how = vk_rn) : bits_(encode_(value, how)) {}

  operator float() const {
    unsigned size = bits_ & 0x7fff, exponent = size >> Fraction_;
    unsigned whole = exponent ? (size & ((1 << Fraction_) - 1)) | 1 << Fraction_ : size;
    float value = size > infinity_ ? NAN
                  : size == infinity_
                      ? INFINITY
                      : ldexp(double(whole), max(int(exponent), 1) - bias_ - Fraction_);
    return bits_ >> 15 ? -value : value;
  }

  // A fraction that rounds up to 2 carries into the exponent, and from there into infinity.
  static unsigned short encode_(double value, vk_rounding how) {
    if (value != value)
      return 0x7fff;
    int exponent = max(int(__builtin_bit_cast(uint64_t, value) >> 52 & 0x7ff) - 1023, 1 - bias_);
    double size = double(exponent + bias_ - 1) * (1 << Fraction_) +
                  fabs(vk_round(ldexp(value, Fraction_ - exponent), how));
    bool stays_finite = isfinite(value) && (how == vk_rz || how == (value < 0 ? vk_ru : vk_rd));
    return signbit(value) << 15 | int(min(size, double(infinity_ - stays_finite)));
  }

#define VK_SHORT_1(result, name, value)                                                            \
  friend result name(Self_ x) {                                                                    \
    double a = float(x);                                                                           \
    return value;                                                                                  \
  }
#define VK_SHORT_2(result, name, value)                                                            \
  friend result name(Self_ x, Self_ y) {                                                           \
    double a = float(x), b = float(y);                                                             \
    return value;                                                                                  \
  }
#define VK_SHORT_ARITHMETIC(op, name)                                                              \
  VK_SHORT_2(Self_, operator op, a op b)                                                           \
  VK_SHORT_2(Self_, name, a op b)                                                                  \
  friend Self_ &operator op##=(Self_ &x, Self_ y) {                                                \
    return x = x op y;                                                                             \
  }
#define VK_SHORT_COMPARISON(op, name)                                                              \
  VK_SHORT_2(bool, operator op, a op b) VK_SHORT_2(bool, name, a op b &&a == a && b == b)

  // clang-format off
  VK_SHORT_ARITHMETIC(+, __hadd) VK_SHORT_ARITHMETIC(-, __hsub)
  VK_SHORT_ARITHMETIC(*, __hmul) VK_SHORT_ARITHMETIC(/, __hdiv)
  VK_SHORT_COMPARISON(==, __heq) VK_SHORT_COMPARISON(!=, __hne) VK_SHORT_COMPARISON(<, __hlt)
  VK_SHORT_COMPARISON(<=, __hle) VK_SHORT_COMPARISON(>, __hgt) VK_SHORT_COMPARISON(>=, __hge)
  VK_SHORT_2(Self_, __hmin, min(a, b)) VK_SHORT_2(Self_, __hmax, max(a, b))
  VK_SHORT_1(Self_, operator-, -a) VK_SHORT_1(Self_, __hneg, -a) VK_SHORT_1(Self_, __habs, fabs(a))
  VK_SHORT_1(bool, __hisnan, a != a) VK_SHORT_1(int, __hisinf, isinf(a) ? (a < 0 ? -1 : 1) : 0)
  VK_SHORT_1(Self_, hsqrt, sqrt(a)) VK_SHORT_1(Self_, hrsqrt, rsqrt(a))
  VK_SHORT_1(Self_, hrcp, 1 / a) VK_SHORT_1(Self_, hsin, sin(a)) VK_SHORT_1(Self_, hcos, cos(a))
  VK_SHORT_1(Self_, hexp, exp(a)) VK_SHORT_1(Self_, hexp2, exp2(a))
  VK_SHORT_1(Self_, hlog, log(a)) VK_SHORT_1(Self_, hlog2, log2(a))
  VK_SHORT_1(Self_, hfloor, floor(a)) VK_SHORT_1(Self_, hceil, ceil(a))
  VK_SHORT_1(Self_, htrunc, trunc(a)) VK_SHORT_1(Self_, hrint, rint(a))
      // clang-format on

      friend Self_ __hfma(Self_ x, Self_ y, Self_ z) {
    return double(float(x)) * float(y) + float(z);
  }
  friend Self_ atomicAdd(Self_ *address, Self_ value) {
    return vk_atomic_update(address, [=](Self_ old) { return old + value; });
  }
};

template <class One_> struct alignas(4) vk_short_pair {
  using Self_ = vk_short_pair;

  One_ x, y;

  vk_short_pair() = default;
  vk_short_pair(One_ low, One_ high) : x(low), y(high) {}

#define VK_PAIR_1(name, one)                                                                       \
  friend Self_ name(Self_ a) {                                                                     \
    return {one(a.x), one(a.y)};                                                                   \
  }
#define VK_PAIR_2(name, one)                                                                       \
  friend Self_ name(Self_ a, Self_ b) {                                                            \
    return {one(a.x, b.x), one(a.y, b.y)};                                                         \
  }
#define VK_PAIR_ARITHMETIC(op, one)                                                                \
  VK_PAIR_2(operator op, one)                                                                      \
  friend Self_ &operator op##=(Self_ &a, Self_ b) {                                                \
    return a = a op b;                                                                             \
  }

  // clang-format off
  VK_PAIR_ARITHMETIC(+, __hadd) VK_PAIR_ARITHMETIC(-, __hsub)
  VK_PAIR_ARITHMETIC(*, __hmul) VK_PAIR_ARITHMETIC(/, __hdiv)
  VK_PAIR_2(__hadd2, __hadd) VK_PAIR_2(__hsub2, __hsub) VK_PAIR_2(__hmul2, __hmul)
  VK_PAIR_2(__h2div, __hdiv) VK_PAIR_2(__hmin2, __hmin) VK_PAIR_2(__hmax2, __hmax)
  VK_PAIR_1(operator-, __hneg) VK_PAIR_1(__hneg2, __hneg) VK_PAIR_1(__habs2, __habs)
  VK_PAIR_1(h2sqrt, hsqrt) VK_PAIR_1(h2rcp, hrcp) VK_PAIR_1(h2exp, hexp) VK_PAIR_1(h2log, hlog)
      // clang-format on

      friend Self_ __hfma2(Self_ a, Self_ b, Self_ c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
  }
  friend float __low2float(Self_ a) {
    return a.x;
  }
  friend float __high2float(Self_ a) {
    return a.y;
  }
  friend Self_ __lowhigh2highlow(Self_ a) {
    return {a.y, a.x};
  }
  friend Self_ atomicAdd(Self_ *address, Self_ value) {
    return vk_atomic_update(address, [=](Self_ old) { return old + value; });
  }
};

// The conversions, whose names hold that of the type: half or bfloat16.
#define VK_SHORT_ROUNDED(One, name, how)                                                           \
  VK_FUNCTION(One, __float2##name##_##how, (float x), One(x, vk_##how))                            \
  VK_FUNCTION(One, __int2##name##_##how, (int x), One(x, vk_##how))                                \
  VK_FUNCTION(One, __uint2##name##_##how, (unsigned x), One(x, vk_##how))                          \
  VK_FUNCTION(int, __##name##2int_##how, (One x), __float2int_##how(x))                            \
  VK_FUNCTION(unsigned, __##name##2uint_##how, (One x), __float2uint_##how(x))
#define VK_SHORT_CONVERSIONS(One, Two, name)                                                       \
  VK_SHORT_ROUNDED(One, name, rn)                                                                  \
  VK_SHORT_ROUNDED(One, name, rz)                                                                  \
  VK_SHORT_ROUNDED(One, name, rd)                                                                  \
  VK_SHORT_ROUNDED(One, name, ru)                                                                  \
  VK_FUNCTION(One, __float2##name, (float x), x)                                                   \
  VK_FUNCTION(One, __double2##name, (double x), x)                                                 \
  VK_FUNCTION(float, __##name##2float, (One x), x)                                                 \
  VK_REINTERPRET(__##name##_as_ushort, One, unsigned short)                                        \
  VK_REINTERPRET(__##name##_as_short, One, short)                                                  \
  VK_REINTERPRET(__ushort_as_##name, unsigned short, One)                                          \
  VK_REINTERPRET(__short_as_##name, short, One)                                                    \
  VK_FUNCTION(Two, make_##name##2, (One low, One high), Two(low, high))                            \
  VK_FUNCTION(Two, __halves2##name##2, (One low, One high), Two(low, high))                        \
  VK_FUNCTION(Two, __##name##2##name##2, (One x), Two(x, x))                                       \
  VK_FUNCTION(Two, __floats2##name##2_rn, (float low, float high), Two(low, high))                 \
  VK_FUNCTION(Two, __float2##name##2_rn, (float x), Two(x, x))                                     \
  VK_FUNCTION(Two, __float22##name##2_rn, (float2 x), Two(x.x, x.y))                               \
  VK_FUNCTION(float2, __##name##22float2, (Two x), make_float2(x.x, x.y))                          \
  VK_FUNCTION(One, __low2##name, (Two x), x.x)                                                     \
  VK_FUNCTION(One, __high2##name, (Two x), x.y)
