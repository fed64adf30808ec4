// Texture fetches in software. Texel centres lie at +0.5, and `emulate` rounds the interpolation
// weights to 8 bits, as the hardware does.
#pragma once

template <class T, bool> struct vk_element;

enum { vk_layout_3d, vk_layout_2d, vk_layout_layered };
enum { vk_address_wrap, vk_address_clamp, vk_address_mirror, vk_address_border };

// The texel that an index stands for, or -1 for the border, which is 0.
inline int vk_texel(const vk_cpu_texture &t, int axis, int i) {
  int n = t.size[axis];
  if ((unsigned)i < (unsigned)n)
    return i;
  if (t.address == vk_address_clamp)
    return i < 0 ? 0 : n - 1;
  if (t.address == vk_address_border)
    return -1;
  int period = t.address == vk_address_wrap ? n : 2 * n;
  i = (i % period + period) % period;
  return i < n ? i : period - 1 - i;
}

// The two texels about a coordinate, and the weight of the second.
struct vk_taps {
  int first, second;
  float weight;
};

inline vk_taps vk_locate(const vk_cpu_texture &t, int axis, float u) {
  u = (t.normalized ? u * t.size[axis] : u) - (t.linear ? 0.5f : 0);
  u = u != u ? 0 : min(max(u, -1e9f), 1e9f);
  float below = floorf(u), weight = u - below;
  return {vk_texel(t, axis, (int)below), vk_texel(t, axis, (int)below + 1),
          VK_EMULATE ? rintf(weight * 256) / 256 : weight};
}

inline float vk_scaled_voxel(const vk_cpu_texture &t, size_t i) {
  return t.dtype == 0   ? ((const uint8_t *)t.voxels)[i] / 255.0f
         : t.dtype == 1 ? ((const int8_t *)t.voxels)[i] / 127.0f
         : t.dtype == 2 ? ((const uint16_t *)t.voxels)[i] / 65535.0f
                        : ((const int16_t *)t.voxels)[i] / 32767.0f;
}

template <class T> inline T vk_voxel(const vk_cpu_texture &t, int x, int y, int z) {
  size_t i = ((size_t)z * t.size[1] + y) * t.size[0] + x;
  return (x | y | z) < 0 ? T(0) : t.scaled ? T(vk_scaled_voxel(t, i)) : ((const T *)t.voxels)[i];
}

inline float vk_blend(float a, float b, float weight) {
  return weight == 0 ? a : (1 - weight) * a + weight * b;
}

template <class T> inline T vk_sample_slice(const vk_cpu_texture &t, vk_taps x, vk_taps y, int z) {
  if (!t.linear)
    return vk_voxel<T>(t, x.first, y.first, z);
  auto row = [&](int j) {
    return vk_blend(vk_voxel<T>(t, x.first, j, z), vk_voxel<T>(t, x.second, j, z), x.weight);
  };
  return vk_blend(row(y.first), row(y.second), y.weight);
}

template <class T> inline const vk_cpu_texture &vk_checked(vk_texture handle, int layout) {
  if (handle.texture->layout != layout)
    vk_block->fault(vk_block, "tex3D, tex2D and tex2DLayered need a texture of the same layout");
  constexpr int f32 = 8;
  if ((handle.texture->scaled ? f32 : handle.texture->dtype) != vk_element<T, false>::dtype)
    vk_block->fault(vk_block, "a texture is fetched as another type than it holds");
  return *handle.texture;
}

// The most negative integer scales to below -1, which the hardware mends only after filtering.
template <class T> inline T vk_result(const vk_cpu_texture &t, T value) {
  return t.scaled && value < T(-1) ? T(-1) : value;
}

template <class T> inline T tex2D(vk_texture handle, float x, float y) {
  const vk_cpu_texture &t = vk_checked<T>(handle, vk_layout_2d);
  return vk_result(t, vk_sample_slice<T>(t, vk_locate(t, 0, x), vk_locate(t, 1, y), 0));
}

template <class T> inline T tex2DLayered(vk_texture handle, float x, float y, int layer) {
  const vk_cpu_texture &t = vk_checked<T>(handle, vk_layout_layered);
  layer = min(max(layer, 0), t.size[2] - 1);
  return vk_result(t, vk_sample_slice<T>(t, vk_locate(t, 0, x), vk_locate(t, 1, y), layer));
}

template <class T> inline T tex3D(vk_texture handle, float x, float y, float z) {
  const vk_cpu_texture &t = vk_checked<T>(handle, vk_layout_3d);
  vk_taps u = vk_locate(t, 0, x), v = vk_locate(t, 1, y), w = vk_locate(t, 2, z);
  T near = vk_sample_slice<T>(t, u, v, w.first);
  return vk_result(t, t.linear ? T(vk_blend(near, vk_sample_slice<T>(t, u, v, w.second), w.weight))
                               : near);
}
