// Sharing a GPU with other code in the process: its contexts, its streams and its memory.
#include "device/cuda/card.h"

static void enter(vk_device *device) {
  vk_card *self = (vk_card *)device;
  vk_cu.CtxGetCurrent(&self->displaced);
  if (self->displaced != self->context)
    vk_cu.CtxSetCurrent(self->context);
}

static void leave(vk_device *device) {
  vk_card *self = (vk_card *)device;
  if (self->displaced != self->context)
    vk_cu.CtxSetCurrent(self->displaced);
}

// The driver keeps a destroyed event for as long as a stream waits for it.
static bool order(vk_device *device, void *first, void *then, vk_error *error) {
  const char *doing = "make one stream wait for another";
  CUevent event = NULL;
  if (!vk_driver_check(vk_cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING), doing, error))
    return false;
  bool ok = vk_driver_check(vk_cu.EventRecord(event, first), doing, error) &&
            vk_driver_check(vk_cu.StreamWaitEvent(then, event, 0), doing, error);
  vk_cu.EventDestroy(event);
  return ok;
}

// A kernel that failed is reported by whatever uses the device next.
static void wait_for_all(vk_device *device) {
  vk_cu.CtxSynchronize();
}

static bool holds(vk_device *device, const void *address, vk_error *error) {
  int index = device->index;
  if (vk_cu.PointerGetAttribute(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                (CUdeviceptr)address) != CUDA_SUCCESS)
    return vk_fail(error, "that address is not in a GPU's memory");
  return index == device->index ||
         vk_fail(error, "that memory is on cuda:%d, but the device is cuda:%d", index,
                 device->index);
}

static void trim(vk_device *device) {
  vk_card *self = (vk_card *)device;
  vk_gpu_drop_spare(self);
  if (self->pool && vk_gpu_can_destroy(device))
    vk_cu.MemPoolTrimTo(self->pool, 0);
}

const vk_sharing_ops vk_gpu_sharing = {enter, leave, order, wait_for_all, holds, trim};
