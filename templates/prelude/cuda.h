// Comes before every template that NVRTC compiles.
#include "promotion.h"
#include "standard.h"

VK_PROMOTE_MATH

// A handle of its own type, so that a launch can tell a texture from an integer.
struct vk_texture {
  unsigned long long handle;
  __device__ operator unsigned long long() const { return handle; }
};
#define cudaTextureObject_t vk_texture

#include "signature.h"

// The engine writes these three: the first before the template, the others after each kernel and
// each __constant__ table.
#define VK_LATE(fields)                                                                            \
  __constant__ struct vk_late_values { fields } vk_late;
#define VK_KERNEL(number, ...)                                                                     \
  __device__ vk_signature vk_signature_##number = vk_function<decltype(&__VA_ARGS__)>::vk_get();
#define VK_CONSTANT(number, name)                                                                  \
  __device__ vk_type vk_constant_##number = vk_describe<decltype(name)>::vk_get();
