// A GPU's memory: from its stream-ordered pool if it has one, and under --check with margins.
#include "device/cuda/card.h"

enum { MARGIN = 1 << 16 };

static bool take(vk_card *self, size_t bytes, CUdeviceptr *pointer, vk_error *error) {
  const vk_device *device = &self->base;
  if (self->spare &&
      device->bytes_in_use + bytes + vk_texture_bytes(&self->spare_for) > device->memory_limit)
    vk_gpu_drop_spare(self);
  CUresult result = self->pool
                        ? vk_cu.MemAllocFromPoolAsync(pointer, bytes, self->pool, self->stream)
                        : vk_cu.MemAlloc(pointer, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    vk_gpu_drop_spare(self); // for the caller's second try
  return vk_driver_check(result, "allocate memory", error);
}

static void give_back(vk_card *self, CUdeviceptr pointer) {
  if (self->pool)
    vk_cu.MemFreeAsync(pointer, self->stream);
  else if (vk_gpu_can_destroy(&self->base))
    vk_cu.MemFree(pointer);
}

static bool fill(vk_card *self, CUdeviceptr from, size_t bytes, vk_error *error) {
  return vk_driver_check(vk_cu.MemsetD8Async(from, VK_MARGIN_BYTE, bytes, self->stream),
                         "fill memory", error);
}

bool vk_gpu_allocate(vk_device *device, size_t bytes, void **address, vk_error *error) {
  vk_card *self = (vk_card *)device;
  size_t margin = device->has_margins ? MARGIN : 0;
  CUdeviceptr pointer = 0;
  if (!take(self, bytes + 2 * margin, &pointer, error))
    return false;
  *address = vk_gpu_pointer(pointer + margin);
  if (margin == 0 ||
      (fill(self, pointer, bytes + 2 * margin, error) &&
       vk_allocations_add(&self->with_margins, (vk_allocation){*address, bytes}, error)))
    return true;
  give_back(self, pointer);
  return false;
}

void vk_gpu_release(vk_device *device, void *address) {
  vk_card *self = (vk_card *)device;
  if (device->has_margins)
    vk_allocations_remove(&self->with_margins, address);
  give_back(self, (CUdeviceptr)address - (device->has_margins ? MARGIN : 0));
}

bool vk_gpu_is_intact(vk_device *device, void *address, vk_error *error) {
  vk_card *self = (vk_card *)device;
  const vk_allocation *ours = vk_allocations_near(&self->with_margins, address);
  if (!ours || ours->start != address) // borrowed memory has no margins
    return true;
  CUdeviceptr start = (CUdeviceptr)address, end = start + ours->bytes;
  char front[MARGIN], back[MARGIN];
  if (!device->ops->download(device, front, vk_gpu_pointer(start - MARGIN), MARGIN, error) ||
      !device->ops->download(device, back, vk_gpu_pointer(end), MARGIN, error))
    return false;
  if (vk_check_margins(front, MARGIN, back, MARGIN, error))
    return true;
  vk_error ignored;
  fill(self, start - MARGIN, MARGIN, &ignored);
  fill(self, end, MARGIN, &ignored);
  return false;
}
