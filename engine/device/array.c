#include "device/array.h"

#include <stdint.h>
#include <stdlib.h>

enum { ALIGNMENT = 256, WIDEST_LOAD = 16 }; // of what CUDA allocates, and what kernels need

bool vk_array_make(vk_array *array, vk_device *device, vk_dtype dtype, size_t length,
                   vk_error *error) {
  *array = (vk_array){.dtype = dtype, .length = length};
  size_t bytes;
  if (__builtin_mul_overflow(length, vk_dtypes[dtype].size, &bytes))
    bytes = SIZE_MAX;
  vk_memory *memory = malloc(sizeof *memory);
  if (!memory)
    return vk_fail_host_memory(error);
  *memory = (vk_memory){.device = device, .bytes = bytes, .owners = 1};
  if (!vk_device_allocate(device, bytes, &memory->address, error)) {
    free(memory);
    return false;
  }
  array->memory = memory;
  return true;
}

vk_array vk_array_share(const vk_array *array) {
  array->memory->owners++;
  return *array;
}

// Kernels rely on an array's alignment, and a checked device on its margins.
bool vk_array_part(vk_array *part, const vk_array *whole, vk_dtype dtype, size_t offset,
                   size_t length, vk_error *error) {
  vk_memory *all = whole->memory;
  size_t bytes;
  if (__builtin_mul_overflow(length, vk_dtypes[dtype].size, &bytes))
    bytes = SIZE_MAX;
  if (!vk_array_holds(whole, offset, bytes, error))
    return false;
  if (offset % ALIGNMENT != 0 || all->device->has_margins || vk_array_is_exposed(whole))
    return vk_array_make(part, all->device, dtype, length, error) &&
           vk_array_copy(part, 0, whole, offset, bytes, error);
  vk_memory *memory = malloc(sizeof *memory);
  if (!memory)
    return vk_fail_host_memory(error);
  *memory =
      (vk_memory){all->device, (char *)all->address + offset, bytes, .owners = 1, .whole = all};
  all->owners++;
  *part = (vk_array){memory, dtype, length};
  return true;
}

static void dispose(vk_memory *memory) {
  vk_device *device = memory->device;
  if (memory->borrowed) {
    memory->borrowed->next = device->unused;
    device->unused = memory->borrowed;
    device->bytes_borrowed -= memory->bytes;
  } else if (!memory->whole) {
    vk_device_release(device, memory->address, memory->bytes);
  }
  free(memory);
}

static void release(vk_memory *memory) {
  while (memory && --memory->owners == 0 && memory->loans == 0) {
    vk_memory *whole = memory->whole;
    dispose(memory);
    memory = whole;
  }
}

bool vk_array_own(vk_array *array, vk_error *error) {
  vk_memory *shared = array->memory;
  bool is_read_only = shared->borrowed && shared->borrowed->is_read_only;
  // A reader or a writer of files may hold exposed memory too, which must stay where it is.
  if (!is_read_only && ((shared->owners == 1 && !shared->whole) || vk_array_is_exposed(array)))
    return true;
  vk_device *device = shared->device;
  vk_array own;
  if (!vk_array_make(&own, device, array->dtype, array->length, error))
    return false;
  if (!device->ops->copy(device, own.memory->address, shared->address, shared->bytes, error)) {
    vk_array_free(&own);
    return false;
  }
  release(shared);
  *array = own;
  return true;
}

void vk_array_free(vk_array *array) {
  release(array->memory);
  array->memory = NULL;
}

// A checked kernel on the CPU takes all memory but the device's own for a stray access.
bool vk_array_can_borrow(const vk_device *device) {
  return !device->has_margins || device->target.kind == VK_CUDA;
}

bool vk_array_borrow(vk_array *array, vk_device *device, vk_dtype dtype, size_t length,
                     void *address, vk_borrowed borrowed, vk_error *error) {
  if (!vk_array_can_borrow(device))
    return vk_fail(error, "a device that checks its kernels cannot borrow memory; upload it");
  if ((uintptr_t)address % WIDEST_LOAD != 0)
    return vk_fail(error, "borrowed memory must start at a multiple of %d bytes", WIDEST_LOAD);
  if (device->sharing && !device->sharing->holds(device, address, error))
    return false;
  vk_memory *memory = malloc(sizeof *memory);
  vk_borrowed *kept = memory ? malloc(sizeof *kept) : NULL;
  if (!kept) {
    free(memory);
    return vk_fail_host_memory(error);
  }
  *kept = borrowed;
  *memory = (vk_memory){device, address, length * vk_dtypes[dtype].size, 1, .borrowed = kept};
  device->bytes_borrowed += memory->bytes;
  *array = (vk_array){memory, dtype, length};
  return true;
}

vk_memory *vk_array_lend(vk_array *array) {
  array->memory->loans++;
  return array->memory;
}

void vk_memory_end_loan(vk_memory *memory) {
  if (--memory->loans == 0 && memory->owners == 0)
    dispose(memory);
}

bool vk_array_is_exposed(const vk_array *array) {
  return array->memory->loans > 0 || array->memory->borrowed;
}

bool vk_array_holds(const vk_array *array, size_t offset, size_t bytes, vk_error *error) {
  size_t size = array->memory->bytes;
  return (offset <= size && bytes <= size - offset) ||
         vk_fail(error, "%zu bytes at %zu do not fit an array of %zu bytes", bytes, offset, size);
}

static char *at(const vk_array *array, size_t offset) {
  return (char *)array->memory->address + offset;
}

bool vk_array_write(vk_array *array, size_t offset, const void *from, size_t bytes,
                    vk_error *error) {
  vk_device *device = array->memory->device;
  return vk_array_holds(array, offset, bytes, error) && vk_array_own(array, error) &&
         device->ops->upload(device, at(array, offset), from, bytes, error);
}

bool vk_array_read(const vk_array *array, size_t offset, void *to, size_t bytes, vk_error *error) {
  const vk_memory *memory = array->memory;
  if (!vk_array_holds(array, offset, bytes, error))
    return false;
  if (memory->read)
    return memory->read(memory->address, offset, to, bytes, error);
  return memory->device->ops->download(memory->device, to, at(array, offset), bytes, error);
}

bool vk_array_copy(vk_array *to, size_t to_offset, const vk_array *from, size_t from_offset,
                   size_t bytes, vk_error *error) {
  vk_device *device = to->memory->device;
  return vk_array_holds(to, to_offset, bytes, error) &&
         vk_array_holds(from, from_offset, bytes, error) && vk_array_own(to, error) &&
         device->ops->copy(device, at(to, to_offset), at(from, from_offset), bytes, error);
}

bool vk_array_zero(vk_array *array, vk_error *error) {
  vk_device *device = array->memory->device;
  return vk_array_own(array, error) &&
         device->ops->zero(device, at(array, 0), array->memory->bytes, error);
}
