// Describes a kernel's arguments and a __constant__ table to the engine, which checks launches
// against them. The compiler works it out, so typedefs and macros cannot mislead it.
#pragma once

// The layout of vk_type in engine/kernel/module.h.
struct vk_type {
  unsigned char kind, dtype, count, is_const;
  unsigned bytes;
};

enum { vk_kind_numbers, vk_kind_bool, vk_kind_pointer, vk_kind_texture, vk_kind_struct };
enum { vk_any_dtype = 255 };

// How an element of T is stored. Types that are not listed are opaque. These are enums because
// NVRTC would emit a variable for each static member.
template <class T, bool = __is_enum(T)> struct vk_element {
  enum { kind = vk_kind_struct, dtype = vk_any_dtype, count = 1 };
};
template <class T> struct vk_element<T, true> : vk_element<__underlying_type(T)> {};
template <class T> struct vk_element<const T, false> : vk_element<T> {};
template <class T> struct vk_element<volatile T, false> : vk_element<T> {};
template <class T> struct vk_element<const volatile T, false> : vk_element<T> {};

#define VK_ELEMENT(T, kind_, dtype_, count_)                                                       \
  template <> struct vk_element<T, false> {                                                        \
    enum { kind = kind_, dtype = dtype_, count = count_ };                                         \
  };
#define VK_NUMBERS(T, vector, dtype)                                                               \
  VK_ELEMENT(T, vk_kind_numbers, dtype, 1)                                                         \
  VK_ELEMENT(vector##2, vk_kind_numbers, dtype, 2)                                                 \
  VK_ELEMENT(vector##3, vk_kind_numbers, dtype, 3)                                                 \
  VK_ELEMENT(vector##4, vk_kind_numbers, dtype, 4)

VK_NUMBERS(unsigned char, uchar, 0)
VK_NUMBERS(signed char, char, 1)
VK_NUMBERS(unsigned short, ushort, 2)
VK_NUMBERS(short, short, 3)
VK_NUMBERS(unsigned, uint, 4)
VK_NUMBERS(int, int, 5)
VK_NUMBERS(unsigned long long, ulonglong, 6)
VK_NUMBERS(long long, longlong, 7)
VK_NUMBERS(float, float, 8)
VK_NUMBERS(double, double, 9)
VK_ELEMENT(char, vk_kind_numbers, 1, 1)
VK_ELEMENT(unsigned long, vk_kind_numbers, 6, 1)
VK_ELEMENT(long, vk_kind_numbers, 7, 1)
VK_ELEMENT(dim3, vk_kind_numbers, 4, 3)
VK_ELEMENT(bool, vk_kind_bool, 0, 1)
VK_ELEMENT(vk_texture, vk_kind_texture, vk_any_dtype, 1)

template <class T> struct vk_array_element : vk_element<T> {};
template <class T, unsigned long N> struct vk_array_element<T[N]> : vk_array_element<T> {};

template <class T> struct vk_is_const {
  enum { value = 0 };
};
template <class T> struct vk_is_const<const T> {
  enum { value = 1 };
};

template <class T> struct vk_describe {
  using E = vk_array_element<T>;
  static constexpr vk_type vk_get() {
    return {E::kind, E::dtype, E::count, vk_is_const<T>::value, sizeof(T)};
  }
};
template <class T> struct vk_describe<T *> {
  using E = vk_array_element<T>;
  static constexpr vk_type vk_get() {
    return {vk_kind_pointer, E::dtype, E::count, vk_is_const<T>::value, sizeof(T *)};
  }
};

enum { vk_max_arguments = 64 };

struct vk_signature {
  unsigned count;
  vk_type arguments[vk_max_arguments];
};

template <class F> struct vk_function;
template <class... A> struct vk_function<void (*)(A...)> {
  static_assert(sizeof...(A) <= vk_max_arguments, "a kernel may take at most 64 arguments");
  static constexpr vk_signature vk_get() { return {sizeof...(A), {vk_describe<A>::vk_get()...}}; }
};
