// CUDA's vector types, with the GPU's alignments, so that structs have one layout everywhere.
#pragma once

#define VK_VECTORS(T, name)                                                                        \
  struct name##1 {                                                                                 \
    T x;                                                                                           \
  };                                                                                               \
  struct alignas(2 * sizeof(T)) name##2 {                                                          \
    T x, y;                                                                                        \
  };                                                                                               \
  struct name##3 {                                                                                 \
    T x, y, z;                                                                                     \
  };                                                                                               \
  struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 {                                     \
    T x, y, z, w;                                                                                  \
  };                                                                                               \
  inline name##2 make_##name##2(T x, T y) {                                                        \
    return {x, y};                                                                                 \
  }                                                                                                \
  inline name##3 make_##name##3(T x, T y, T z) {                                                   \
    return {x, y, z};                                                                              \
  }                                                                                                \
  inline name##4 make_##name##4(T x, T y, T z, T w) {                                              \
    return {x, y, z, w};                                                                           \
  }

VK_VECTORS(unsigned char, uchar)
VK_VECTORS(signed char, char)
VK_VECTORS(unsigned short, ushort)
VK_VECTORS(short, short)
VK_VECTORS(unsigned, uint)
VK_VECTORS(int, int)
VK_VECTORS(unsigned long long, ulonglong)
VK_VECTORS(long long, longlong)
VK_VECTORS(float, float)
VK_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
