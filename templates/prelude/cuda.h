// Comes before every template that NVRTC compiles.
#include "promotion.h"
#include "standard.h"

VK_PROMOTE_MATH

#if VK_NEEDS_STD
#include "std.h"
#endif

// Handles of their own types, so that a launch can tell them from integers.
struct vk_texture {
  unsigned long long handle;
  __device__ operator unsigned long long() const { return handle; }
};
#define cudaTextureObject_t vk_texture
#if VK_NEEDS_SURFACES
struct vk_surface {
  unsigned long long handle;
  __device__ operator unsigned long long() const { return handle; }
};
#define cudaSurfaceObject_t vk_surface
#endif

// Under a display's watchdog the engine launches a grid in slices, which the kernel is not to
// notice.
#if VK_SLICED
__constant__ struct {
  unsigned before, elsewhere; // blocks along x
} vk_slice;
#define blockIdx (uint3{blockIdx.x + vk_slice.before, blockIdx.y, blockIdx.z})
#define gridDim (dim3(gridDim.x + vk_slice.elsewhere, gridDim.y, gridDim.z))
#endif

#define VK_OFFSET(type, field) __INTADDR__(&((type *)0)->field)
#include "signature.h"

// The engine writes these three: the first before the template, the others after each kernel and
// each __constant__ or __device__ variable.
#define VK_LATE(fields)                                                                            \
  __constant__ struct vk_late_values { fields } vk_late;
#define VK_KERNEL(number, ...) VK_TYPES(number, vk_function<decltype(&__VA_ARGS__)>)
#define VK_VARIABLE(number, name) VK_TYPES(number, vk_trees<decltype(name)>)
#define VK_TYPES(number, ...)                                                                      \
  extern "C" {                                                                                     \
  __device__ vk_forest<__VA_ARGS__::vk_nodes> vk_types_##number = __VA_ARGS__::vk_get();           \
  }
