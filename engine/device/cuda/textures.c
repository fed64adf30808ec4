// A GPU's textures and surfaces, which lie in CUDA arrays.
#include "device/cuda/card.h"

void vk_gpu_drop_spare(vk_card *self) {
  if (self->spare)
    vk_cu.ArrayDestroy(self->spare);
  self->spare = NULL;
}

static bool make_array(vk_card *self, const vk_texture *texture, CUarray *array, vk_error *error) {
  static const CUarray_format formats[VK_DTYPE_COUNT] = {
      [VK_U8] = CU_AD_FORMAT_UNSIGNED_INT8,   [VK_I8] = CU_AD_FORMAT_SIGNED_INT8,
      [VK_U16] = CU_AD_FORMAT_UNSIGNED_INT16, [VK_I16] = CU_AD_FORMAT_SIGNED_INT16,
      [VK_U32] = CU_AD_FORMAT_UNSIGNED_INT32, [VK_I32] = CU_AD_FORMAT_SIGNED_INT32,
      [VK_F32] = CU_AD_FORMAT_FLOAT,
  };
  const vk_texture *last = &self->spare_for;
  if (self->spare && last->dtype == texture->dtype && last->layout == texture->layout &&
      last->is_surface == texture->is_surface &&
      !memcmp(last->size, texture->size, sizeof last->size)) {
    *array = self->spare;
    self->spare = NULL;
    return true;
  }
  vk_gpu_drop_spare(self);
  CUDA_ARRAY3D_DESCRIPTOR shape = {
      .Width = (size_t)texture->size[0],
      .Height = (size_t)texture->size[1],
      .Depth = texture->layout == VK_TEXTURE_2D ? 0 : (size_t)texture->size[2],
      .Format = formats[texture->dtype],
      .NumChannels = 1,
      .Flags = (texture->layout == VK_TEXTURE_LAYERED ? CUDA_ARRAY3D_LAYERED : 0) |
               (texture->is_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0),
  };
  CUresult result = vk_cu.Array3DCreate(array, &shape);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && self->pool) { // which may be hoarding
    vk_cu.StreamSynchronize(self->stream);
    vk_cu.MemPoolTrimTo(self->pool, 0);
    result = vk_cu.Array3DCreate(array, &shape);
  }
  return vk_driver_check(result, "allocate a texture", error);
}

// The driver reads only the fields of each side's memory type.
static bool copy_voxels(vk_device *device, const vk_texture *texture, CUarray array,
                        const void *voxels, bool fills, vk_error *error) {
  size_t row_bytes = (size_t)texture->size[0] * vk_dtypes[texture->dtype].size;
  size_t rows = (size_t)texture->size[1];
  CUDA_MEMCPY3D copy = {
      .srcMemoryType = fills ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY,
      .dstMemoryType = fills ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,
      .srcDevice = (CUdeviceptr)voxels,
      .dstDevice = (CUdeviceptr)voxels,
      .srcArray = array,
      .dstArray = array,
      .srcPitch = row_bytes,
      .dstPitch = row_bytes,
      .srcHeight = rows,
      .dstHeight = rows,
      .WidthInBytes = row_bytes,
      .Height = rows,
      .Depth = (size_t)texture->size[2],
  };
  return vk_driver_check(vk_cu.Memcpy3DAsync(&copy, vk_gpu_stream(device)), "copy a texture",
                         error);
}

static bool make_handles(vk_texture *texture, CUarray array, vk_error *error) {
  CUaddress_mode mode = (CUaddress_mode)texture->address;
  CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
  CUDA_TEXTURE_DESC sampling = {
      .addressMode = {mode, mode, mode},
      .filterMode = texture->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
      .flags = (texture->dtype == VK_F32 || texture->scaled ? 0 : CU_TRSF_READ_AS_INTEGER) |
               (texture->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0),
  };
  CUtexObject handle;
  CUsurfObject surface = 0;
  if (!vk_driver_check(vk_cu.TexObjectCreate(&handle, &resource, &sampling, NULL), "make a texture",
                       error))
    return false;
  if (texture->is_surface &&
      !vk_driver_check(vk_cu.SurfObjectCreate(&surface, &resource), "make a surface", error)) {
    vk_cu.TexObjectDestroy(handle);
    return false;
  }
  texture->handle = handle;
  texture->surface = surface;
  return true;
}

bool vk_gpu_make_texture(vk_device *device, vk_texture *texture, const void *voxels,
                         vk_error *error) {
  CUarray array;
  if (!make_array((vk_card *)device, texture, &array, error))
    return false;
  if (!copy_voxels(device, texture, array, voxels, true, error) ||
      !make_handles(texture, array, error)) {
    vk_cu.ArrayDestroy(array);
    return false;
  }
  texture->storage = array;
  return true;
}

bool vk_gpu_read_texture(vk_device *device, const vk_texture *texture, void *voxels,
                         vk_error *error) {
  return copy_voxels(device, texture, texture->storage, voxels, false, error);
}

void vk_gpu_free_texture(vk_device *device, vk_texture *texture) {
  if (!vk_gpu_can_destroy(device))
    return;
  vk_cu.TexObjectDestroy(texture->handle);
  if (texture->is_surface)
    vk_cu.SurfObjectDestroy(texture->surface);
  vk_card *self = (vk_card *)device;
  vk_gpu_drop_spare(self);
  self->spare = texture->storage;
  self->spare_for = *texture;
}
