#include "device/cpu/check.h"

#include <stdint.h>

static bool holds(vk_allocation allocation, const char *address, size_t size) {
  size_t offset = (uintptr_t)address - (uintptr_t)allocation.start;
  return offset <= allocation.bytes && size <= allocation.bytes - offset;
}

// The variable whose red zone the access reaches into, if any. A red zone follows its variable.
static const vk_cpu_global *overrun_global(const vk_library *library, const char *address,
                                           size_t size) {
  for (size_t i = 0; i < library->globals->count; i++) {
    const vk_cpu_global *global = &library->globals->each[i];
    if (holds((vk_allocation){global->start, global->bytes_with_zone}, address, 1))
      return holds((vk_allocation){global->start, global->bytes}, address, size) ? NULL : global;
  }
  return NULL;
}

static vk_allocation image_of(const vk_library *library) {
  return (vk_allocation){(char *)library->start, library->bytes};
}

bool vk_is_in_bounds(vk_bounds *bounds, const char *address, size_t size) {
  if (holds(bounds->last, address, size) || holds(bounds->stack, address, size) ||
      holds(bounds->statics, address, size) || holds(bounds->shared, address, size) ||
      holds(bounds->block, address, size) || size == 0)
    return true;
  if (holds(image_of(bounds->library), address, size))
    return !overrun_global(bounds->library, address, size);
  const vk_allocation *near = vk_allocations_near(bounds->arrays, address);
  bounds->last = near ? *near : bounds->last;
  return holds(bounds->last, address, size);
}

vk_stray vk_describe_stray(const vk_bounds *bounds, const char *address, vk_text *text) {
  const vk_cpu_global *global = overrun_global(bounds->library, address, SIZE_MAX);
  const vk_allocation *array = vk_allocations_near(bounds->arrays, address);
  long long in_shared = (intptr_t)address - (intptr_t)bounds->shared.start;
  if (global) {
    vk_text_printf(text, "byte %td of %s, which has %zu bytes", address - global->start,
                   global->name, global->bytes);
  } else if (in_shared > -VK_LARGEST_REGION && in_shared < VK_LARGEST_REGION) {
    vk_text_printf(text,
                   "byte %lld of its extern __shared__ memory, but the launch gave it %zu "
                   "bytes; set shared= in the launch's shape",
                   in_shared, bounds->shared.bytes);
  } else if (array && vk_fenced_is_near(*array, address)) {
    vk_text_puts(text, "outside");
    return (vk_stray){array->start, array->bytes, address - array->start};
  } else {
    vk_text_puts(text, (uintptr_t)address < 1 << 20 ? "through a null pointer"
                                                    : "far outside all of its arguments");
  }
  return (vk_stray){0};
}
