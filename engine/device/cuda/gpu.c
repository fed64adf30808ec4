// One stream in the primary context, with memory from a stream-ordered pool.
#include "device/cuda/gpu.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "device/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
  vk_device base;
  CUdevice card;
  CUcontext context;
  CUstream stream;
  CUmemoryPool pool;
  // The array of the last texture that was freed. Arrays live outside the pool and are slow to get,
  // and a film asks for the same one at each frame.
  CUarray spare;
  vk_texture spare_for;
  void *pinned;
} gpu;

static CUstream stream_of(vk_device *device) {
  return ((gpu *)device)->stream;
}

static void *as_pointer(CUdeviceptr address) {
  return (void *)address; // NOLINT(performance-no-int-to-ptr): the host never follows it
}

// Polls, because the driver's own wait cannot be interrupted. Short waits spin, for their latency.
static bool sync_stream(vk_device *device, vk_error *error) {
  const double spin_seconds = 0.05;
  double started = vk_seconds();
  CUresult result;
  while ((result = vk_cu.StreamQuery(stream_of(device))) == CUDA_ERROR_NOT_READY) {
    if (!vk_keep_going(error))
      return false;
    if (vk_seconds() - started > spin_seconds)
      usleep(50);
  }
  // Tools such as compute-sanitizer take only this call as the end of the queued work.
  if (result == CUDA_SUCCESS)
    result = vk_cu.StreamSynchronize(stream_of(device));
  return vk_driver_check(result, "finish its work", error);
}

static void drop_spare(gpu *self) {
  if (self->spare)
    vk_cu.ArrayDestroy(self->spare);
  self->spare = NULL;
}

static bool allocate(vk_device *device, size_t bytes, void **address, vk_error *error) {
  gpu *self = (gpu *)device;
  if (self->spare &&
      device->bytes_in_use + bytes + vk_texture_bytes(&self->spare_for) > device->memory_limit)
    drop_spare(self);
  CUdeviceptr pointer = 0;
  CUresult result = vk_cu.MemAllocFromPoolAsync(&pointer, bytes, self->pool, self->stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    drop_spare(self); // for the caller's second try
  *address = as_pointer(pointer);
  return vk_driver_check(result, "allocate memory", error);
}

static void release(vk_device *device, void *address) {
  vk_cu.MemFreeAsync((CUdeviceptr)address, stream_of(device));
}

// The driver has staged pageable memory by the time that it returns, so `from` may be reused.
static bool upload(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return vk_driver_check(vk_cu.MemcpyHtoDAsync((CUdeviceptr)to, from, bytes, stream_of(device)),
                         "copy to the GPU", error);
}

static void *staging(vk_device *device, vk_error *error) {
  gpu *self = (gpu *)device;
  bool ok = self->pinned || vk_driver_check(vk_cu.MemHostAlloc(&self->pinned, VK_STAGING_BYTES, 0),
                                            "pin host memory", error);
  return ok ? self->pinned : NULL;
}

static bool download(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return sync_stream(device, error) &&
         vk_driver_check(vk_cu.MemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, stream_of(device)),
                         "copy from the GPU", error) &&
         vk_driver_check(vk_cu.StreamSynchronize(stream_of(device)), "copy from the GPU", error);
}

// Each thread has a stream of its own, and the driver tells the direction from the addresses.
static bool transfer(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  CUstream own = CU_STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr)
  const char *doing = "copy to or from the GPU";
  return vk_driver_check(vk_cu.CtxSetCurrent(((gpu *)device)->context), doing, error) &&
         vk_driver_check(vk_cu.MemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, own), doing,
                         error) &&
         vk_driver_check(vk_cu.StreamSynchronize(own), doing, error);
}

static bool copy(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  return vk_driver_check(
      vk_cu.MemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream_of(device)),
      "copy memory", error);
}

static bool zero(vk_device *device, void *address, size_t bytes, vk_error *error) {
  return vk_driver_check(vk_cu.MemsetD8Async((CUdeviceptr)address, 0, bytes, stream_of(device)),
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

// Waits for the work that may use something. After Ctrl-C that is leaked rather than waited for.
static bool can_destroy(vk_device *device) {
  vk_error error;
  return sync_stream(device, &error) || error.cause != VK_INTERRUPTED;
}

static void unload(vk_device *device, void *module) {
  if (can_destroy(device))
    vk_cu.ModuleUnload(module);
}

// A function that is not extern "C" has its name behind its length, and then its argument types.
static char *mangled_name(const char *ptx, const char *name) {
  static const char *const prefixes[] = {"_Z", "_ZL"};
  for (int i = 0; i < VK_COUNT(prefixes); i++) {
    char pattern[256];
    int size = snprintf(pattern, sizeof pattern, ".entry %s%zu%s", prefixes[i], strlen(name), name);
    const char *found = size < (int)sizeof pattern ? strstr(ptx, pattern) : NULL;
    if (found) {
      found += strlen(".entry ");
      return strndup(found, strcspn(found, "("));
    }
  }
  return NULL;
}

static void *find_function(vk_device *device, void *module, const vk_image *image,
                           vk_symbol symbol) {
  char *mangled = symbol.is_instance ? strdup(vk_text_string(&image->instance))
                                     : mangled_name(vk_text_string(&image->ptx), symbol.name);
  CUfunction function;
  CUresult result = vk_cu.ModuleGetFunction(&function, module, mangled ? mangled : symbol.name);
  free(mangled);
  if (result != CUDA_SUCCESS)
    return NULL;
  // Without this a launch may ask for only 48 KiB of shared memory.
  int fixed = 0;
  vk_cu.FuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  vk_cu.FuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         (int)device->max_shared - fixed);
  return function;
}

static bool mentions(const char *ptx, const char *name) {
  for (const char *at = strstr(ptx, name); at; at = strstr(at + 1, name))
    if (at > ptx && !vk_is_name_char(at[-1]) && !vk_is_name_char(at[strlen(name)]))
      return true;
  return false;
}

static void *find_variable(vk_device *device, void *module, const vk_image *image,
                           const char *name) {
  // Asking the driver for what an #if left out would count as an error under compute-sanitizer.
  if (!mentions(vk_text_string(&image->ptx), name))
    return NULL;
  CUdeviceptr address;
  size_t bytes;
  return vk_cu.ModuleGetGlobal(&address, &bytes, module, name) == CUDA_SUCCESS ? as_pointer(address)
                                                                               : NULL;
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
  CUresult result = vk_cu.LaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                                       block[2], shape->shared, stream_of(device), arguments, NULL);
  return result == CUDA_SUCCESS || explain_refusal(function, shape, result, error);
}

static bool make_cuda_array(gpu *self, const vk_texture *texture, CUarray *array, vk_error *error) {
  static const CUarray_format formats[VK_DTYPE_COUNT] = {
      [VK_U8] = CU_AD_FORMAT_UNSIGNED_INT8,   [VK_I8] = CU_AD_FORMAT_SIGNED_INT8,
      [VK_U16] = CU_AD_FORMAT_UNSIGNED_INT16, [VK_I16] = CU_AD_FORMAT_SIGNED_INT16,
      [VK_U32] = CU_AD_FORMAT_UNSIGNED_INT32, [VK_I32] = CU_AD_FORMAT_SIGNED_INT32,
      [VK_F32] = CU_AD_FORMAT_FLOAT,
  };
  const vk_texture *last = &self->spare_for;
  if (self->spare && last->dtype == texture->dtype && last->layout == texture->layout &&
      !memcmp(last->size, texture->size, sizeof last->size)) {
    *array = self->spare;
    self->spare = NULL;
    return true;
  }
  drop_spare(self);
  CUDA_ARRAY3D_DESCRIPTOR shape = {
      .Width = (size_t)texture->size[0],
      .Height = (size_t)texture->size[1],
      .Depth = texture->layout == VK_TEXTURE_2D ? 0 : (size_t)texture->size[2],
      .Format = formats[texture->dtype],
      .NumChannels = 1,
      .Flags = texture->layout == VK_TEXTURE_LAYERED ? CUDA_ARRAY3D_LAYERED : 0,
  };
  CUresult result = vk_cu.Array3DCreate(array, &shape);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) { // arrays live outside the pool, which may be hoarding
    vk_cu.StreamSynchronize(self->stream);
    vk_cu.MemPoolTrimTo(self->pool, 0);
    result = vk_cu.Array3DCreate(array, &shape);
  }
  return vk_driver_check(result, "allocate a texture", error);
}

static bool make_texture(vk_device *device, vk_texture *texture, const void *voxels,
                         vk_error *error) {
  CUarray array;
  if (!make_cuda_array((gpu *)device, texture, &array, error))
    return false;
  size_t row_bytes = (size_t)texture->size[0] * vk_dtypes[texture->dtype].size;
  CUDA_MEMCPY3D filling = {
      .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = (CUdeviceptr)voxels,
      .srcPitch = row_bytes,
      .srcHeight = (size_t)texture->size[1],
      .dstMemoryType = CU_MEMORYTYPE_ARRAY,
      .dstArray = array,
      .WidthInBytes = row_bytes,
      .Height = (size_t)texture->size[1],
      .Depth = (size_t)texture->size[2],
  };
  CUaddress_mode mode = (CUaddress_mode)texture->address;
  CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
  CUDA_TEXTURE_DESC sampling = {
      .addressMode = {mode, mode, mode},
      .filterMode = texture->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
      .flags = (texture->dtype == VK_F32 || texture->scaled ? 0 : CU_TRSF_READ_AS_INTEGER) |
               (texture->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0),
  };
  CUtexObject handle;
  if (!vk_driver_check(vk_cu.Memcpy3DAsync(&filling, stream_of(device)), "fill a texture", error) ||
      !vk_driver_check(vk_cu.TexObjectCreate(&handle, &resource, &sampling, NULL), "make a texture",
                       error)) {
    vk_cu.ArrayDestroy(array);
    return false;
  }
  texture->handle = handle;
  texture->storage = array;
  return true;
}

static void free_texture(vk_device *device, vk_texture *texture) {
  if (!can_destroy(device))
    return;
  vk_cu.TexObjectDestroy(texture->handle);
  gpu *self = (gpu *)device;
  drop_spare(self);
  self->spare = texture->storage;
  self->spare_for = *texture;
}

static void close_gpu(vk_device *device) {
  gpu *self = (gpu *)device;
  // Work left running by Ctrl-C would hold up the exit, which ends it anyway.
  bool is_busy = self->stream && vk_cu.StreamQuery(self->stream) == CUDA_ERROR_NOT_READY;
  if (!is_busy)
    drop_spare(self);
  if (self->pinned && !is_busy)
    vk_cu.MemFreeHost(self->pinned);
  if (self->pool && !is_busy)
    vk_cu.MemPoolDestroy(self->pool);
  if (self->stream && !is_busy)
    vk_cu.StreamDestroy(self->stream);
  if (self->context && !is_busy)
    vk_cu.DevicePrimaryCtxRelease(self->card);
  free(self);
}

static const vk_device_ops GPU_OPS = {
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .transfer = transfer,
    .copy = copy,
    .zero = zero,
    .sync = sync_stream,
    .staging = staging,
    .load = load,
    .unload = unload,
    .find_function = find_function,
    .find_variable = find_variable,
    .launch = launch,
    .make_texture = make_texture,
    .free_texture = free_texture,
    .close = close_gpu,
};

static int attribute(const gpu *self, CUdevice_attribute which) {
  int value = 0;
  vk_cu.DeviceGetAttribute(&value, which, self->card);
  return value;
}

static bool make_pool(gpu *self, vk_error *error) {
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

static bool start(gpu *self, bool wraps, vk_error *error) {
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
      !vk_driver_check(vk_cu.CtxSetCurrent(self->context), doing, error) ||
      !vk_driver_check(vk_cu.StreamCreate(&self->stream, CU_STREAM_NON_BLOCKING), doing, error) ||
      !vk_driver_check(vk_cu.MemGetInfo(&base->memory_free, &base->memory_limit), doing, error))
    return false;
  vk_cu.DeviceGetName(base->name, sizeof base->name, self->card);
  base->target.arch = 10 * attribute(self, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(self, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  base->processors = attribute(self, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  base->max_shared = (size_t)attribute(self, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  return make_pool(self, error);
}

const bool vk_has_cuda = true;

vk_device *vk_gpu_open(int index, bool wraps, vk_error *error) {
  gpu *self = calloc(1, sizeof *self);
  if (!self) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  self->base = (vk_device){.ops = &GPU_OPS, .target.kind = VK_CUDA, .index = index};
  if (start(self, wraps, error))
    return &self->base;
  close_gpu(&self->base);
  return NULL;
}
