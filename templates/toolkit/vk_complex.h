// One complex number for every device, behind the names of Thrust, CuPy, PyCUDA and std. A pointer
// to it takes f32 or f64, with real and imaginary parts in turn.
// Here and in the headers beside it, types end in _ because users' macros are often called T or N.
#ifndef VK_COMPLEX_H
#define VK_COMPLEX_H

namespace vk_complex {

template <class T_> struct alignas(2 * sizeof(T_)) complex {
  using value_type = T_;

  constexpr complex(T_ re = 0, T_ im = 0) : re_(re), im_(im) {}
  template <class U_> constexpr complex(const complex<U_> &z) : re_(z.real()), im_(z.imag()) {}
  complex(const complex &) = default;
  complex &operator=(const complex &) = default;

  constexpr T_ real() const { return re_; }
  constexpr T_ imag() const { return im_; }
  T_ real() const volatile { return re_; }
  T_ imag() const volatile { return im_; }
  void real(T_ re) { re_ = re; }
  void imag(T_ im) { im_ = im; }

  template <class U_> constexpr complex &operator+=(const U_ &other) {
    return *this = *this + other;
  }
  template <class U_> constexpr complex &operator-=(const U_ &other) {
    return *this = *this - other;
  }
  template <class U_> constexpr complex &operator*=(const U_ &other) {
    return *this = *this * other;
  }
  template <class U_> constexpr complex &operator/=(const U_ &other) {
    return *this = *this / other;
  }

private:
  T_ re_, im_;
};

// The type in which two numbers meet. A class has none, which hides the function that asks.
template <class T_> constexpr bool is_class = __is_class(T_);
template <class T_, class U_, bool = is_class<T_> || is_class<U_>> struct Meeting {};
template <class T_, class U_> struct Meeting<T_, U_, false> {
  using type = complex<decltype(T_() + U_())>;
};
template <class T_, class U_> using Common = typename Meeting<T_, U_>::type;

// An operator for two complex numbers, and for a real number on either side.
#define VK_OPERATOR(op, both, real_second, real_first)                                             \
  template <class T_, class U_>                                                                    \
  constexpr Common<T_, U_> operator op(const complex<T_> &a, const complex<U_> &b) {               \
    return both;                                                                                   \
  }                                                                                                \
  template <class T_, class U_>                                                                    \
  constexpr Common<T_, U_> operator op(const complex<T_> &a, const U_ &b) {                        \
    return real_second;                                                                            \
  }                                                                                                \
  template <class T_, class U_>                                                                    \
  constexpr Common<T_, U_> operator op(const T_ &a, const complex<U_> &b) {                        \
    return real_first;                                                                             \
  }
#define VK_PARTS(re, im) (Common<T_, U_>(re, im))

// Smith's method, which squares nothing and so does not overflow before the quotient does.
template <class T_> constexpr complex<T_> divide(complex<T_> a, complex<T_> b) {
  bool is_flat = (b.real() < 0 ? -b.real() : b.real()) >= (b.imag() < 0 ? -b.imag() : b.imag());
  if (!is_flat)
    a = {a.imag(), -a.real()}, b = {b.imag(), -b.real()};
  T_ ratio = b.imag() == 0 ? 0 : b.imag() / b.real(), scale = b.real() + b.imag() * ratio;
  return {(a.real() + a.imag() * ratio) / scale, (a.imag() - a.real() * ratio) / scale};
}

// clang-format off
VK_OPERATOR(+, VK_PARTS(a.real() + b.real(), a.imag() + b.imag()),
               VK_PARTS(a.real() + b, a.imag()), VK_PARTS(a + b.real(), b.imag()))
VK_OPERATOR(-, VK_PARTS(a.real() - b.real(), a.imag() - b.imag()),
               VK_PARTS(a.real() - b, a.imag()), VK_PARTS(a - b.real(), -b.imag()))
VK_OPERATOR(*, VK_PARTS(a.real() * b.real() - a.imag() * b.imag(),
                        a.real() * b.imag() + a.imag() * b.real()),
               VK_PARTS(a.real() * b, a.imag() * b), VK_PARTS(a * b.real(), a * b.imag()))
VK_OPERATOR(/, divide(VK_PARTS(a.real(), a.imag()), VK_PARTS(b.real(), b.imag())),
               VK_PARTS(a.real() / b, a.imag() / b),
               divide(VK_PARTS(a, 0), VK_PARTS(b.real(), b.imag())))
// clang-format on

#define VK_COMPARISON(First, Second)                                                               \
  template <class T_, class U_, class Both = Common<T_, U_>>                                       \
  constexpr bool operator==(const First &a, const Second &b) {                                     \
    return Both(a).real() == Both(b).real() && Both(a).imag() == Both(b).imag();                   \
  }                                                                                                \
  template <class T_, class U_, class = Common<T_, U_>>                                            \
  constexpr bool operator!=(const First &a, const Second &b) {                                     \
    return !(a == b);                                                                              \
  }
VK_COMPARISON(complex<T_>, complex<U_>)
VK_COMPARISON(complex<T_>, U_)
VK_COMPARISON(T_, complex<U_>)

#define VK_OF_Z(result, name, ...)                                                                 \
  template <class T_> inline result name(const complex<T_> &z) {                                   \
    using Z_ = complex<T_>;                                                                        \
    const T_ x = z.real(), y = z.imag();                                                           \
    return __VA_ARGS__;                                                                            \
  }

template <class T_> inline complex<T_> polar(const T_ &length, const T_ &angle = 0) {
  return {length * ::cos(angle), length * ::sin(angle)};
}

// The larger part of the root comes from a sum, and the other from it, so nothing cancels.
template <class T_> inline complex<T_> sqrt(const complex<T_> &z) {
  T_ large = ::sqrt(::hypot(z.real(), z.imag()) / 2 + ::fabs(z.real()) / 2);
  T_ small = large == 0 ? 0 : ::fabs(z.imag()) / (2 * large);
  return z.real() < 0 ? complex<T_>(small, ::copysign(large, z.imag()))
                      : complex<T_>(large, ::copysign(small, z.imag()));
}

// clang-format off
VK_OF_Z(T_, real, x)
VK_OF_Z(T_, imag, y)
VK_OF_Z(T_, abs, ::hypot(x, y))
VK_OF_Z(T_, arg, ::atan2(y, x))
VK_OF_Z(T_, norm, x * x + y * y)
VK_OF_Z(complex<T_>, operator+, z)
VK_OF_Z(complex<T_>, operator-, {-x, -y})
VK_OF_Z(complex<T_>, conj, {x, -y})
VK_OF_Z(complex<T_>, exp, y == 0 ? Z_(::exp(x), y) : polar<T_>(::exp(x), y))
VK_OF_Z(complex<T_>, log, {::log(abs(z)), arg(z)})
VK_OF_Z(complex<T_>, log10, log(z) / T_(2.30258509299404568402))
VK_OF_Z(complex<T_>, sin, {::sin(x) * ::cosh(y), ::cos(x) * ::sinh(y)})
VK_OF_Z(complex<T_>, cos, {::cos(x) * ::cosh(y), -::sin(x) * ::sinh(y)})
VK_OF_Z(complex<T_>, sinh, {::sinh(x) * ::cos(y), ::cosh(x) * ::sin(y)})
VK_OF_Z(complex<T_>, cosh, {::cosh(x) * ::cos(y), ::sinh(x) * ::sin(y)})
VK_OF_Z(complex<T_>, tanh, Z_(::tanh(x), ::tan(y)) / Z_(1, ::tanh(x) * ::tan(y)))
VK_OF_Z(complex<T_>, tan, Z_(::tan(x), ::tanh(y)) / Z_(1, -::tan(x) * ::tanh(y)))
// clang-format on

template <class T_> inline complex<T_> power(complex<T_> base, complex<T_> exponent) {
  return base == T_(0) ? complex<T_>(exponent == T_(0)) : exp(exponent * log(base));
}
#define VK_POWER(First, Second)                                                                    \
  template <class T_, class U_> inline Common<T_, U_> pow(const First &a, const Second &b) {       \
    return power(Common<T_, U_>(a), Common<T_, U_>(b));                                            \
  }
VK_POWER(complex<T_>, complex<U_>)
VK_POWER(complex<T_>, U_)
VK_POWER(T_, complex<U_>)

} // namespace vk_complex

#define VK_USING_COMPLEX                                                                           \
  using vk_complex::complex, vk_complex::polar, vk_complex::real, vk_complex::imag;                \
  using vk_complex::abs, vk_complex::arg, vk_complex::norm, vk_complex::conj, vk_complex::pow;     \
  using vk_complex::sqrt, vk_complex::exp, vk_complex::log, vk_complex::log10, vk_complex::tan;    \
  using vk_complex::sin, vk_complex::cos, vk_complex::sinh, vk_complex::cosh, vk_complex::tanh;

VK_ELEMENT(vk_complex::complex<float>, vk_kind_numbers, vk_element<float>::dtype, 2)
VK_ELEMENT(vk_complex::complex<double>, vk_kind_numbers, vk_element<double>::dtype, 2)

#endif
