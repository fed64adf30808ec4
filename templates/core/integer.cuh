// A whole number that never wraps, for the parts of an expression that outgrow 64 bits. It is
// exact up to 2^117. Beyond that its upper half rounds as a float does, and its lowest 64 bits stay
// right. Like a float, it has NaN and infinities for what is divided by 0.
#pragma once

#include "types.cuh"

struct Integer {
  static constexpr f64 BASE = 0x1p64;
  f64 high; // the value is high * BASE + low, so a negative one is in two's complement
  u64 low;

  __device__ Integer(f64 high, u64 low) : high(high), low(low) {}

  // A float loses its fraction.
  template <class T> __device__ Integer(T value) {
    if constexpr (is_float<T>) {
      const f64 size = fabs(f64(value));
      high = floor(size / BASE);
      low = isfinite(size) ? u64(size - high * BASE) : 0;
      if (value < 0)
        *this = -*this;
    } else {
      high = is_signed<T> && i64(value) < 0 ? -1 : 0;
      low = value;
    }
  }

  __device__ Integer operator~() const { return {-1 - high, ~low}; }
  __device__ Integer operator-() const { return {(low == 0) - 1 - high, -low}; }
  __device__ Integer magnitude() const { return high < 0 ? -*this : *this; }

  // As saturate does.
  template <class T> __device__ T to() const {
    if constexpr (is_float<T>)
      return copysign(magnitude().high * BASE + f64(magnitude().low), high);
    else if (high == 0)
      return saturate<T>(low);
    else if (high == -1 && i64(low) < 0)
      return saturate<T>(i64(low));
    else
      return high > 0 ? highest<T>() : high < 0 ? lowest<T>() : T(0);
  }
};

__device__ inline bool operator==(Integer a, Integer b) {
  return (a.high == b.high) & (a.low == b.low);
}
__device__ inline bool operator!=(Integer a, Integer b) {
  return !(a == b);
}
__device__ inline bool operator<(Integer a, Integer b) {
  return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}
__device__ inline bool operator>(Integer a, Integer b) {
  return b < a;
}
__device__ inline bool operator<=(Integer a, Integer b) {
  return (a < b) | (a == b);
}
__device__ inline bool operator>=(Integer a, Integer b) {
  return b <= a;
}

__device__ inline Integer operator&(Integer a, Integer b) {
  return {f64(saturate<i64>(a.high) & saturate<i64>(b.high)), a.low & b.low};
}
__device__ inline Integer operator|(Integer a, Integer b) {
  return {f64(saturate<i64>(a.high) | saturate<i64>(b.high)), a.low | b.low};
}

__device__ inline Integer operator+(Integer a, Integer b) {
  return {a.high + b.high + (a.low + b.low < a.low), a.low + b.low};
}
__device__ inline Integer operator-(Integer a, Integer b) {
  return {a.high - b.high - (a.low < b.low), a.low - b.low};
}

__device__ inline Integer operator*(Integer a, Integer b) {
  if (!isfinite(a.high + b.high))
    return a.to<f64>() * b.to<f64>();
  const Integer p = a.magnitude(), q = b.magnitude();
  const f64 high = f64(__umul64hi(p.low, q.low)) + p.high * f64(q.low) + q.high * f64(p.low) +
                   p.high * q.high * Integer::BASE;
  const Integer size(high, p.low * q.low);
  return (a.high < 0) != (b.high < 0) ? -size : size;
}

// To the right, it rounds down.
__device__ inline Integer shift_left(Integer a, Integer count) {
  constexpr int FARTHEST = 1023; // whose power of two is still finite
  const int left = clamp<int>(count.to<i16>(), -FARTHEST, FARTHEST);
  if (left >= 0)
    return a * ldexp(1.0, left);
  if (left <= -64)
    return floor(ldexp(a.high, left + 64));
  return {floor(ldexp(a.high, left)), a.low >> -left | Integer(a.high).low << (64 + left)};
}

struct Division {
  Integer quotient, remainder;
};

// Toward zero, as in C. Beyond 64 bits it takes off the largest doubling of b, again and again.
__device__ inline Division divide(Integer a, Integer b) {
  if (b == 0 || !isfinite(a.high + b.high))
    return {a.to<f64>() / b.to<f64>(), fmod(a.to<f64>(), b.to<f64>())};
  const Integer step = b.magnitude();
  Integer count = 0, rest = a.magnitude();
  while (rest.high > 0 && rest >= step) {
    Integer part = step, times = 1;
    while (part + part <= rest)
      part = part + part, times = times + times;
    rest = rest - part, count = count + times;
  }
  if (step.high == 0)
    count = count + rest.low / step.low, rest = rest.low % step.low;
  return {(a.high < 0) != (b.high < 0) ? -count : count, a.high < 0 ? -rest : rest};
}

__device__ inline Integer operator/(Integer a, Integer b) {
  return divide(a, b).quotient;
}
__device__ inline Integer operator%(Integer a, Integer b) {
  return divide(a, b).remainder;
}

// saturate, for an Integer too.
template <class To, class From> __device__ To narrow(From value) {
  return saturate<To>(value);
}
template <class To> __device__ To narrow(Integer value) {
  return saturate<To>(value.to<Choose<is_float<To>, f64, To>>());
}
