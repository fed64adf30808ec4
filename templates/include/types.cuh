// Element types: short names, limits, conversion that never wraps, and keys that sort.
#pragma once

using u8 = uint8_t;
using i8 = int8_t;
using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;

template <bool First, class A, class B> struct Choice { using type = A; };
template <class A, class B> struct Choice<false, A, B> { using type = B; };
template <bool First, class A, class B> using Choose = typename Choice<First, A, B>::type;

template <int Bytes>
using Unsigned = Choose<Bytes == 1, u8, Choose<Bytes == 2, u16, Choose<Bytes == 4, u32, u64>>>;

template <class T> constexpr bool is_float = T(0.5) != T(0);
template <class T> constexpr bool is_signed = T(-1) < T(0);

// For floats these are the infinities.
template <class T> __device__ constexpr T highest() {
  if constexpr (is_float<T>)
    return INFINITY;
  else
    return T(Unsigned<sizeof(T)>(-1) >> is_signed<T>);
}
template <class T> __device__ constexpr T lowest() {
  if constexpr (is_float<T>)
    return -INFINITY;
  else
    return T(~highest<T>());
}

template <class T> __device__ constexpr bool is_nan(T value) {
  return value != value;
}

template <class T> __device__ constexpr T clamp(T value, T low, T high) {
  return value < low ? low : value > high ? high : value;
}

template <class T> __device__ constexpr T divide_up(T count, T step) {
  return (count + step - 1) / step;
}

template <class To, class From> __device__ To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
  To same;
  memcpy(&same, &value, sizeof same);
  return same;
}

// The nearest To, with ties to even. As an integer, NaN is 0.
template <class To, class From> __device__ To saturate(From value) {
  if constexpr (is_float<To> && is_float<From> && sizeof(To) < sizeof(From)) {
    return isinf(value) ? value : clamp<From>(value, -FLT_MAX, FLT_MAX);
  } else if constexpr (is_float<To>) {
    return value;
  } else if constexpr (is_float<From>) {
    // highest<To>() may round up as a From, which still makes the right test.
    return is_nan(value)                  ? To(0)
           : value <= From(lowest<To>())  ? lowest<To>()
           : value >= From(highest<To>()) ? highest<To>()
                                          : To(rint(value));
  } else {
    if (value < From(0))
      return i64(value) < i64(lowest<To>()) ? lowest<To>() : To(value);
    return u64(value) > u64(highest<To>()) ? highest<To>() : To(value);
  }
}

// Keys are unsigned integers in the order of their values, so that one integer comparison, atomic
// or radix serves every type. Both zeros have one key. NaN has none.
template <class T> using Key = Unsigned<sizeof(T)>;
template <class T> constexpr Key<T> TOP_BIT = Key<T>(1) << (8 * sizeof(T) - 1);

template <class T> __device__ Key<T> to_key(T value) {
  if constexpr (is_float<T>) {
    Key<T> bits = bit_cast<Key<T>>(value + T(0));
    return bits ^ (-(bits >> (8 * sizeof(T) - 1)) | TOP_BIT<T>);
  } else {
    return Key<T>(value) ^ (is_signed<T> ? TOP_BIT<T> : 0);
  }
}

template <class T> __device__ T from_key(Key<T> key) {
  if constexpr (is_float<T>)
    return bit_cast<T>(Key<T>(key & TOP_BIT<T> ? key ^ TOP_BIT<T> : ~key));
  else
    return T(key ^ (is_signed<T> ? TOP_BIT<T> : 0));
}
