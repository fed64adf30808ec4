// What the files of the `cuda` device share.
#pragma once

#include "device/allocations.h"
#include "device/cuda/driver.h"
#include "device/device.h"

typedef struct {
  vk_device base;
  CUdevice card;
  CUcontext context;
  CUcontext displaced; // what was current on the thread before
  CUstream stream;
  CUmemoryPool pool; // or NULL
  // The array of the last texture that was freed. Arrays live outside the pool and are slow to get,
  // and a film asks for the same one at each frame.
  CUarray spare;
  vk_texture spare_for;
  void *pinned;
  vk_allocations with_margins;
} vk_card;

static inline CUstream vk_gpu_stream(vk_device *device) {
  return ((vk_card *)device)->stream;
}

static inline void *vk_gpu_pointer(CUdeviceptr address) {
  return (void *)address; // NOLINT(performance-no-int-to-ptr): the host never follows it
}

bool vk_gpu_sync(vk_device *device, vk_error *error);
// Waits for the work that may use something. After Ctrl-C that is leaked rather than waited for.
bool vk_gpu_can_destroy(vk_device *device);

// memory.c
bool vk_gpu_allocate(vk_device *device, size_t bytes, void **address, vk_error *error);
void vk_gpu_release(vk_device *device, void *address);
bool vk_gpu_is_intact(vk_device *device, void *address, vk_error *error);

// sharing.c
extern const vk_sharing_ops vk_gpu_sharing;

// textures.c
bool vk_gpu_make_texture(vk_device *device, vk_texture *texture, const void *voxels,
                         vk_error *error);
bool vk_gpu_read_texture(vk_device *device, const vk_texture *texture, void *voxels,
                         vk_error *error);
void vk_gpu_free_texture(vk_device *device, vk_texture *texture);
void vk_gpu_drop_spare(vk_card *self);
