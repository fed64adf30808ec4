#include "device/device.h"

#include "device/cpu/cpu.h"
#include "device/cuda/gpu.h"

#include <stdlib.h>

// Loading NVRTC takes time, which a run that has its kernels should not spend.
static vk_device *open_any(const vk_device_request *request, vk_error *error) {
  if (request->check)
    return vk_cpu_open(VK_EMULATE, true, error);
  vk_device *device = vk_gpu_open(request->turn, true, request, error);
  if (device && ((request->is_precompiled && request->is_precompiled(device, request->context)) ||
                 vk_compiler_available(device->target, error)))
    return device;
  if (device)
    vk_warn("running on the CPU, as nothing here compiles for the %s: %s", device->name,
            error->message);
  else
    vk_note("running on the CPU: %s", error->message);
  vk_device_close(device);
  return vk_cpu_open(VK_CPU, false, error);
}

static vk_device *open_named(const vk_device_request *request, vk_error *error) {
  const char *name = request->name;
  if (!strcmp(name, "auto"))
    return open_any(request, error);
  if (!strcmp(name, "cpu"))
    return vk_cpu_open(VK_CPU, request->check, error);
  if (!strcmp(name, "emulate"))
    return vk_cpu_open(VK_EMULATE, request->check, error);
  vk_number index = vk_integer(request->turn);
  bool is_cuda = !strcmp(name, "cuda") ||
                 (!strncmp(name, "cuda:", 5) && vk_number_parse(name + 5, &index) &&
                  index.is_integer && index.integer >= 0 && index.integer <= INT32_MAX);
  if (!is_cuda) {
    vk_error_set(error, VK_FAILED, "unknown device '%s'; use auto, cuda, cuda:N, cpu or emulate",
                 name);
    return NULL;
  }
  vk_device *device = vk_gpu_open((int)index.integer, !strcmp(name, "cuda"), request, error);
  if (!device)
    vk_error_prefix(error, "cannot use the device %s: ", name);
  return device;
}

vk_device *vk_device_open(const vk_device_request *request, vk_error *error) {
  vk_device *device = open_named(request, error);
  size_t memory_limit = request->memory_limit;
  if (device && memory_limit > 0 && memory_limit < device->memory_limit)
    device->memory_limit = memory_limit;
  if (device)
    vk_device_plan_for(device, device->memory_limit);
  if (device && device->target.kind != VK_CUDA && memory_limit == 0)
    vk_device_plan_for(device, vk_cpu_allowance());
  return device;
}

void vk_device_plan_for(vk_device *device, size_t most_bytes) {
  if (device->memory_free > most_bytes)
    device->memory_free = most_bytes;
}

void vk_device_return_borrowed(vk_device *device) {
  vk_error error;
  if (!device->unused || (!device->ops->sync(device, &error) && error.cause == VK_INTERRUPTED))
    return;
  for (vk_borrowed *first; (first = device->unused);) {
    device->unused = first->next;
    first->next = *device->returned;
    *device->returned = first;
  }
}

void vk_device_close(vk_device *device) {
  if (!device)
    return;
  vk_device_return_borrowed(device);
  device->ops->close(device);
}

static bool out_of_memory(const vk_device *device, size_t bytes, vk_error *error) {
  return vk_fail_with(error, VK_OUT_OF_MEMORY,
                      "out of device memory: %s more is needed, with %s of %s in use; free "
                      "volumes that are no longer needed, or read them with stream=true",
                      vk_format_size((double)bytes).text,
                      vk_format_size((double)device->bytes_in_use).text,
                      vk_format_size((double)device->memory_limit).text);
}

static bool has_room(const vk_device *device, size_t bytes, vk_error *error) {
  return bytes <= device->memory_limit - device->bytes_in_use ||
         out_of_memory(device, bytes, error);
}

// Books an allocation that succeeded, or words the failure of one that did not.
static bool account(vk_device *device, bool succeeded, size_t bytes, vk_error *error) {
  if (!succeeded)
    return error->cause == VK_OUT_OF_MEMORY && out_of_memory(device, bytes, error);
  device->bytes_in_use += bytes;
  if (device->bytes_in_use > device->peak_bytes)
    device->peak_bytes = device->bytes_in_use;
  return true;
}

bool vk_device_allocate(vk_device *device, size_t bytes, void **address, vk_error *error) {
  // An empty array still gets an address of its own.
  return has_room(device, bytes, error) &&
         account(device, device->ops->allocate(device, bytes ? bytes : 1, address, error), bytes,
                 error);
}

void vk_device_release(vk_device *device, void *address, size_t bytes) {
  device->ops->release(device, address);
  device->bytes_in_use -= bytes;
}

size_t vk_texture_bytes(const vk_texture *texture) {
  const int *size = texture->size;
  return vk_dtypes[texture->dtype].size * (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
}

// The GPU's limits hold on every device, so that what runs on one runs on all.
static bool check_texture(const vk_texture *texture, vk_error *error) {
  static const int largest[][3] = {
      [VK_TEXTURE_3D] = {16384, 16384, 16384},
      [VK_TEXTURE_2D] = {131072, 65536, 1},
      [VK_TEXTURE_LAYERED] = {32768, 32768, 2048},
  };
  const int *size = texture->size, *limit = largest[texture->layout];
  const vk_dtype_info *type = &vk_dtypes[texture->dtype];
  if (size[0] > limit[0] || size[1] > limit[1] || size[2] > limit[2])
    return vk_fail(error, "this layout holds at most %d x %d x %d voxels, not %d x %d x %d",
                   limit[0], limit[1], limit[2], size[0], size[1], size[2]);
  if (type->size == 8)
    return vk_fail(error, "a texture cannot hold %s; convert it with astype", type->name);
  if (texture->scaled && type->size > 2)
    return vk_fail(error, "scaled is for 8- and 16-bit integers, not %s", type->name);
  if (texture->linear && !type->is_float && !texture->scaled)
    return vk_fail(error, "linear filtering needs f32, not %s; convert it with astype%s",
                   type->name, type->size > 2 ? "" : ", or use scaled=true");
  if (!texture->normalized && (texture->address == VK_WRAP || texture->address == VK_MIRROR))
    return vk_fail(error, "wrap and mirror addressing need normalized=true");
  return true;
}

bool vk_texture_make(vk_device *device, vk_texture *texture, const void *voxels, vk_error *error) {
  size_t bytes = vk_texture_bytes(texture);
  return check_texture(texture, error) && has_room(device, bytes, error) &&
         account(device, device->ops->make_texture(device, texture, voxels, error), bytes, error);
}

void vk_texture_free(vk_device *device, vk_texture *texture) {
  if (!texture->storage)
    return;
  device->ops->free_texture(device, texture);
  device->bytes_in_use -= vk_texture_bytes(texture);
  texture->storage = NULL;
}
