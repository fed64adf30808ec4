// Comes before every template that the C++ compiler compiles: CUDA's language, in C++. It includes
// no system header, which would triple the time of a compile.
#include "cpu_abi.h"
#include "standard.h"

typedef unsigned long size_t;
typedef long ptrdiff_t;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ // as a macro it cannot also serve in the C++ library's
                     // __attribute__((__noinline__))
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)

// A block runs on one system thread. Thread-local arrays get no red zones, so a checked kernel has
// only one such thread.
#if defined(VK_SANITIZE) || defined(VK_CHECK)
#define __shared__ static
#else
#define __shared__ static thread_local
#endif

#include "cpu_vectors.h"

static thread_local vk_cpu_block *vk_block;
static thread_local uint3 blockIdx;
static thread_local dim3 gridDim;
static constexpr int warpSize = 32;
#if VK_ONE_THREAD
static constexpr uint3 threadIdx = {0, 0, 0};
static constexpr dim3 blockDim;
#else
static thread_local uint3 threadIdx;
static thread_local dim3 blockDim;
static thread_local bool vk_has_waited;
#endif

// The engine rewrites `extern __shared__ T name[]` as a pointer that starts from this.
struct vk_dynamic_shared {
  template <class T> operator T *() const { return (T *)vk_block->shared; }
};

extern "C" int printf(const char *, ...);

#define VK_EXPORT __attribute__((externally_visible, visibility("default")))
#define VK_EXPORT_ADDRESS(name, variable)                                                          \
  extern "C" {                                                                                     \
  VK_EXPORT void *vk_address_of_##name = (void *)&variable;                                        \
  }

#include "cpu_check.h"

#define VK_QUOTE(text) #text
#define VK_QUOTE_VALUE(text) VK_QUOTE(text)
#define assert(condition)                                                                          \
  ((condition) ? (void)0                                                                           \
               : vk_block->fault(vk_block, __FILE__                                                \
                                 ":" VK_QUOTE_VALUE(__LINE__) ": assertion failed: " #condition))
inline void __trap() {
  vk_block->fault(vk_block, "it called __trap");
}

#include "cpu_atomics.h"
#include "cpu_math.h"
#include "cpu_sync.h"
#if VK_NEEDS_INTRINSICS
#include "cpu_intrinsics.h"
#endif

struct vk_texture {
  const vk_cpu_texture *texture;
};
#define cudaTextureObject_t vk_texture
#if VK_NEEDS_TEXTURES || VK_NEEDS_SURFACES
#include "cpu_texture.h"
#endif
#if VK_NEEDS_SURFACES
#include "cpu_surface.h"
#endif
#if VK_NEEDS_STD
#include "std.h"
#endif

#define VK_OFFSET(type, field) __builtin_offsetof(type, field)
#include "signature.h"

template <class F> inline void vk_for_each_thread(int first_turn, F thread) {
#if VK_ONE_THREAD
  thread();
#else
  const dim3 size = blockDim = dim3(vk_block->size[0], vk_block->size[1], vk_block->size[2]);
  const bool reversed = VK_EMULATE && vk_block->reversed;
  vk_has_waited = false;
  unsigned x = first_turn % size.x, y = first_turn / size.x % size.y;
  for (unsigned z = first_turn / size.x / size.y; z < size.z; z++, y = 0)
    for (; y < size.y; y++, x = 0)
      for (; x < size.x; x++) {
        threadIdx.x = reversed ? size.x - 1 - x : x;
        threadIdx.y = reversed ? size.y - 1 - y : y;
        threadIdx.z = reversed ? size.z - 1 - z : z;
        thread();
        if (vk_has_waited)
          return;
      }
#endif
}

template <class T> VK_UNCHECKED inline T vk_argument(void **bytes) {
  alignas(T) char copy[sizeof(T)];
  __builtin_memcpy(copy, *bytes, sizeof(T));
  return *(T *)copy;
}

template <auto Kernel, class... Rest> struct vk_call {
  template <class... Read> static void run(int first_turn, void **, Read... arguments) {
    vk_for_each_thread(first_turn, [=] { Kernel(arguments...); });
  }
};
template <auto Kernel, class Next, class... Rest> struct vk_call<Kernel, Next, Rest...> {
  template <class... Read> static void run(int first_turn, void **next, Read... arguments) {
    vk_call<Kernel, Rest...>::run(first_turn, next + 1, arguments..., vk_argument<Next>(next));
  }
};

template <auto Kernel, class... A>
inline void vk_run(void (*)(A...), vk_cpu_block *block, int first_turn) {
  vk_block = block;
  blockIdx = {block->index[0], block->index[1], block->index[2]};
  gridDim = dim3(block->grid[0], block->grid[1], block->grid[2]);
  vk_call<Kernel, A...>::run(first_turn, block->arguments);
}

// The engine writes the next three; see cuda.h. Kernels read the late values from a copy whose
// address nobody has, so that a store through a pointer cannot force them to be read again.
#define VK_LATE(fields)                                                                            \
  static struct vk_late_values { fields } vk_late_uploaded;                                        \
  static thread_local vk_late_values vk_late;                                                      \
  VK_EXPORT_ADDRESS(vk_late, vk_late_uploaded)
#define VK_KERNEL(number, ...)                                                                     \
  VK_TYPES(number, vk_function<decltype(&__VA_ARGS__)>)                                            \
  extern "C" VK_EXPORT __attribute__((flatten)) void vk_run_##number(vk_cpu_block *vk_its_block,   \
                                                                     int vk_first_turn) {          \
    vk_late = vk_late_uploaded;                                                                    \
    vk_run<&__VA_ARGS__>(&__VA_ARGS__, vk_its_block, vk_first_turn);                               \
  }
#define VK_VARIABLE(number, name)                                                                  \
  VK_TYPES(number, vk_trees<decltype(name)>) VK_EXPORT_ADDRESS(vk_variable_##number, name)
#define VK_TYPES(number, ...)                                                                      \
  static auto vk_types_##number = __VA_ARGS__::vk_get();                                           \
  VK_EXPORT_ADDRESS(vk_types_##number, vk_types_##number)
