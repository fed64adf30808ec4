// Opening a GPU, and copies, modules and launches on its one stream in the primary context.
#include "device/cuda/gpu.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "device/cuda/card.h"
#include "device/cuda/symbols.h"
#include "device/cuda/toolkit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Polls, because the driver's own wait cannot be interrupted. Short waits spin, for their latency.
bool vk_gpu_sync(vk_device *device, vk_error *error) {
  const double spin_seconds = 0.05;
  double started = vk_seconds();
  CUresult result;
  while ((result = vk_cu.StreamQuery(vk_gpu_stream(device))) == CUDA_ERROR_NOT_READY) {
    if (!vk_keep_going(error))
      return false;
    if (vk_seconds() - started > spin_seconds)
      usleep(50);
  }
  // Tools such as compute-sanitizer take only this call as the end of the queued work.
  if (result == CUDA_SUCCESS)
    result = vk_cu.StreamSynchronize(vk_gpu_stream(device));
  return vk_driver_check(result, "finish its work", error);
}

// The driver has staged pageable memory by the time that it returns, so `from` may be reused.
static bool upload(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return vk_driver_check(vk_cu.MemcpyHtoDAsync((CUdeviceptr)to, from, bytes, vk_gpu_stream(device)),
                         "copy to the GPU", error);
}

static void *staging(vk_device *device, vk_error *error) {
  vk_card *self = (vk_card *)device;
  bool ok = self->pinned || vk_driver_check(vk_cu.MemHostAlloc(&self->pinned, VK_STAGING_BYTES, 0),
                                            "pin host memory", error);
  return ok ? self->pinned : NULL;
}

static bool download(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return vk_gpu_sync(device, error) &&
         vk_driver_check(vk_cu.MemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, vk_gpu_stream(device)),
                         "copy from the GPU", error) &&
         vk_driver_check(vk_cu.StreamSynchronize(vk_gpu_stream(device)), "copy from the GPU",
                         error);
}

// Each thread has a stream of its own, and the driver tells the direction from the addresses.
static bool transfer(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  CUstream own = CU_STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr)
  const char *doing = "copy to or from the GPU";
  return vk_driver_check(vk_cu.CtxSetCurrent(((vk_card *)device)->context), doing, error) &&
         vk_driver_check(vk_cu.MemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, own), doing,
                         error) &&
         vk_driver_check(vk_cu.StreamSynchronize(own), doing, error);
}

static bool copy(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return vk_driver_check(
      vk_cu.MemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, vk_gpu_stream(device)),
      "copy memory", error);
}

static bool zero(vk_device *device, void *address, size_t bytes, vk_error *error) {
  return vk_driver_check(vk_cu.MemsetD8Async((CUdeviceptr)address, 0, bytes, vk_gpu_stream(device)),
                         "clear memory", error);
}

// The CUBIN loads at once. The PTX takes the driver's compiler, but fits any newer card.
static bool load(vk_device *device, const vk_image *image, void **module, vk_error *error) {
  CUmodule loaded = NULL;
  CUresult result = vk_cu.ModuleLoadData(&loaded, vk_text_string(&image->binary));
  if (result != CUDA_SUCCESS)
    result = vk_cu.ModuleLoadData(&loaded, vk_text_string(&image->ptx));
  *module = loaded;
  return vk_driver_check(result, "load the compiled kernel", error);
}

bool vk_gpu_can_destroy(vk_device *device) {
  vk_error error;
  return vk_gpu_sync(device, &error) || error.cause != VK_INTERRUPTED;
}

static void unload(vk_device *device, void *module) {
  if (vk_gpu_can_destroy(device))
    vk_cu.ModuleUnload(module);
}

// NULL if the module has none.
static char *symbol_name(const vk_image *image, vk_symbol symbol, bool is_kernel) {
  vk_span name = symbol.is_instance
                     ? vk_span_of(vk_text_string(&image->instance))
                     : vk_ptx_symbol(vk_text_string(&image->ptx), symbol.name, is_kernel);
  return name.size > 0 ? strndup(name.start, name.size) : NULL;
}

static void *find_function(vk_device *device, void *module, const vk_image *image,
                           vk_symbol symbol) {
  char *name = symbol_name(image, symbol, true);
  CUfunction function;
  bool ok = name && vk_cu.ModuleGetFunction(&function, module, name) == CUDA_SUCCESS;
  free(name);
  if (!ok)
    return NULL;
  // Without this a launch may ask for only 48 KiB of shared memory.
  int fixed = 0;
  vk_cu.FuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  vk_cu.FuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         (int)device->max_shared - fixed);
  return function;
}

// Asking the driver for what an #if left out would count as an error under compute-sanitizer.
static void *find_variable(vk_device *device, void *module, const vk_image *image,
                           vk_symbol symbol) {
  char *name = symbol_name(image, symbol, false);
  CUdeviceptr address = 0;
  size_t bytes;
  bool ok = name && vk_cu.ModuleGetGlobal(&address, &bytes, module, name) == CUDA_SUCCESS;
  free(name);
  return ok ? vk_gpu_pointer(address) : NULL;
}

static bool explain_refusal(CUfunction function, const vk_shape *shape, CUresult result,
                            vk_error *error) {
  int threads = (int)(shape->block[0] * shape->block[1] * shape->block[2]);
  int most = threads, room = (int)shape->shared;
  vk_cu.FuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  vk_cu.FuncGetAttribute(&room, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
  if (threads > most)
    return vk_fail(error, "its registers or launch bounds allow %d threads a block, not %d", most,
                   threads);
  if ((int)shape->shared > room)
    return vk_fail(error, "it has room for %d bytes of dynamic shared memory, not %u", room,
                   shape->shared);
  return vk_driver_check(result, "launch it", error);
}

static bool launch(vk_device *device, void *function, const vk_shape *shape, void **arguments,
                   vk_error *error) {
  const unsigned *grid = shape->grid, *block = shape->block;
  CUresult result =
      vk_cu.LaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         shape->shared, vk_gpu_stream(device), arguments, NULL);
  if (result != CUDA_SUCCESS)
    return explain_refusal(function, shape, result, error);
  return !device->has_margins || vk_gpu_sync(device, error); // so that a fault is this kernel's
}

static void close_gpu(vk_device *device) {
  vk_card *self = (vk_card *)device;
  // Work left running by Ctrl-C would hold up the exit, which ends it anyway.
  bool is_busy = self->stream && vk_cu.StreamQuery(self->stream) == CUDA_ERROR_NOT_READY;
  if (!is_busy)
    vk_gpu_drop_spare(self);
  if (self->pinned && !is_busy)
    vk_cu.MemFreeHost(self->pinned);
  if (self->pool && !is_busy)
    vk_cu.MemPoolDestroy(self->pool);
  if (self->stream && !is_busy)
    vk_cu.StreamDestroy(self->stream);
  if (self->context && !is_busy)
    vk_cu.DevicePrimaryCtxRelease(self->card);
  vk_text_free(&self->with_margins);
  free(self);
}

static const vk_device_ops GPU_OPS = {
    .allocate = vk_gpu_allocate,
    .release = vk_gpu_release,
    .upload = upload,
    .download = download,
    .transfer = transfer,
    .copy = copy,
    .zero = zero,
    .sync = vk_gpu_sync,
    .staging = staging,
    .load = load,
    .unload = unload,
    .find_function = find_function,
    .find_variable = find_variable,
    .launch = launch,
    .is_intact = vk_gpu_is_intact,
    .read_texture = vk_gpu_read_texture,
    .make_texture = vk_gpu_make_texture,
    .free_texture = vk_gpu_free_texture,
    .close = close_gpu,
};

static int attribute(const vk_card *self, CUdevice_attribute which) {
  int value = 0;
  vk_cu.DeviceGetAttribute(&value, which, self->card);
  return value;
}

static bool make_pool(vk_card *self, vk_error *error) {
  CUmemPoolProps properties = {
      .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = self->base.index},
  };
  cuuint64_t keep_all = UINT64_MAX; // by default a pool gives its memory back at every sync
  return vk_driver_check(vk_cu.MemPoolCreate(&self->pool, &properties), "make a memory pool",
                         error) &&
         vk_driver_check(
             vk_cu.MemPoolSetAttribute(self->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all),
             "configure the memory pool", error);
}

static bool start(vk_card *self, bool wraps, unsigned stream_flags, vk_error *error) {
  vk_device *base = &self->base;
  int count = 0;
  if (!vk_driver_load(error) || !vk_driver_check(vk_cu.DeviceGetCount(&count), "list GPUs", error))
    return false;
  if (wraps && count > 0)
    base->index %= count;
  if (base->index >= count)
    return vk_fail(error, "this machine has %d GPU%s, numbered from 0", count,
                   count == 1 ? "" : "s");
  const char *doing = "open the GPU";
  if (!vk_driver_check(vk_cu.DeviceGet(&self->card, base->index), doing, error) ||
      !vk_driver_check(vk_cu.DevicePrimaryCtxRetain(&self->context, self->card), doing, error) ||
      !vk_driver_check(vk_cu.CtxGetCurrent(&self->displaced), doing, error) ||
      !vk_driver_check(vk_cu.CtxSetCurrent(self->context), doing, error) ||
      !vk_driver_check(vk_cu.StreamCreate(&self->stream, stream_flags), doing, error) ||
      !vk_driver_check(vk_cu.MemGetInfo(&base->memory_free, &base->memory_limit), doing, error))
    return false;
  base->stream = self->stream;
  vk_cu.DeviceGetName(base->name, sizeof base->name, self->card);
  vk_cu.DeviceGetUuid((CUuuid *)base->identity, self->card);
  base->target.arch = 10 * attribute(self, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(self, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  base->processors = attribute(self, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  base->max_shared = (size_t)attribute(self, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  const char *watchdog = getenv("VOXKILN_WATCHDOG");
  base->has_watchdog = watchdog && *watchdog
                           ? strcmp(watchdog, "0") != 0
                           : attribute(self, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
  vk_cu.DriverGetVersion(&base->driver);
  vk_toolkit_serve_driver(base->driver);
  // Fractional virtual GPUs and Maxwell cards have no pools.
  return !attribute(self, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) || make_pool(self, error);
}

const bool vk_has_cuda = true;

vk_device *vk_gpu_open(int index, bool wraps, const vk_device_request *request, vk_error *error) {
  vk_card *self = calloc(1, sizeof *self);
  if (!self) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  self->base = (vk_device){.ops = &GPU_OPS,
                           .sharing = &vk_gpu_sharing,
                           .target.kind = VK_CUDA,
                           .index = index,
                           .has_margins = request->check};
  if (start(self, wraps, request->in_order ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING, error))
    return &self->base;
  close_gpu(&self->base);
  return NULL;
}
