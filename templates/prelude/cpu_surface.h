// Surfaces in software. As on the GPU, x counts bytes.
#pragma once

struct vk_surface {
  const vk_cpu_texture *texture;
};
#define cudaSurfaceObject_t vk_surface

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

// Null for what lies outside and counts as zero.
template <class T>
inline T *vk_surface_at(vk_surface handle, int layout, int x, int y, int z, int mode) {
  const vk_cpu_texture &t = *handle.texture;
  if (t.layout != layout)
    vk_block->fault(vk_block, "surf3D, surf2D and surf2DLayered need a texture of the same layout");
  if (x % int(sizeof(T)) != 0)
    vk_block->fault(vk_block,
                    "a surface's x counts bytes, and must be a multiple of the type's size");
  constexpr int f32 = 8;
  size_t row = size_t(t.size[0]) << (t.dtype == f32 ? 2 : t.dtype / 2);
  int3 last = {int(row / sizeof(T)) - 1, t.size[1] - 1, t.size[2] - 1};
  int3 at = {x / int(sizeof(T)), y, z};
  int3 within = {min(max(at.x, 0), last.x), min(max(y, 0), last.y), min(max(z, 0), last.z)};
  bool is_outside = within.x != at.x || within.y != y || within.z != z;
  if (is_outside && mode == cudaBoundaryModeTrap)
    vk_block->fault(vk_block, "it reads or writes outside a surface");
  if (last.x < 0 || (is_outside && mode == cudaBoundaryModeZero))
    return nullptr;
  return (T *)((char *)t.voxels + (size_t(within.z) * t.size[1] + within.y) * row) + within.x;
}

#define VK_SURFACE(name, layout, z, ...)                                                           \
  template <class T>                                                                               \
  inline T name##read(vk_surface s, int x, __VA_ARGS__,                                            \
                      cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                       \
    T *at = vk_surface_at<T>(s, layout, x, y, z, mode);                                            \
    return at ? *at : T{};                                                                         \
  }                                                                                                \
  template <class T>                                                                               \
  inline void name##read(T *value, vk_surface s, int x, __VA_ARGS__,                               \
                         cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                    \
    T *at = vk_surface_at<T>(s, layout, x, y, z, mode);                                            \
    *value = at ? *at : T{};                                                                       \
  }                                                                                                \
  template <class T>                                                                               \
  inline void name##write(T value, vk_surface s, int x, __VA_ARGS__,                               \
                          cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                   \
    if (T *at = vk_surface_at<T>(s, layout, x, y, z, mode))                                        \
      *at = value;                                                                                 \
  }

VK_SURFACE(surf2D, vk_layout_2d, 0, int y)
VK_SURFACE(surf3D, vk_layout_3d, z, int y, int z)
VK_SURFACE(surf2DLayered, vk_layout_layered, layer, int y, int layer)
