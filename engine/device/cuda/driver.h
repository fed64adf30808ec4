// The CUDA Driver API, loaded on first use, so that one program runs with or without a GPU.
#pragma once

#include "base/error.h"

#include <cudaTypedefs.h>

// Each function with the ABI version that we call it by.
#define VK_DRIVER_FUNCTIONS(X)                                                                     \
  X(Init, 2000)                                                                                    \
  X(DriverGetVersion, 2020)                                                                        \
  X(GetErrorString, 6000)                                                                          \
  X(DeviceGetCount, 2000)                                                                          \
  X(DeviceGet, 2000)                                                                               \
  X(DeviceGetName, 2000)                                                                           \
  X(DeviceGetUuid, 11040)                                                                          \
  X(DeviceGetAttribute, 2000)                                                                      \
  X(DevicePrimaryCtxRetain, 7000)                                                                  \
  X(DevicePrimaryCtxRelease, 11000)                                                                \
  X(CtxSetCurrent, 4000)                                                                           \
  X(CtxGetCurrent, 4000)                                                                           \
  X(CtxSynchronize, 2000)                                                                          \
  X(EventCreate, 2000)                                                                             \
  X(EventRecord, 2000)                                                                             \
  X(EventDestroy, 4000)                                                                            \
  X(StreamWaitEvent, 3020)                                                                         \
  X(PointerGetAttribute, 4000)                                                                     \
  X(StreamCreate, 2000)                                                                            \
  X(StreamDestroy, 4000)                                                                           \
  X(StreamQuery, 2000)                                                                             \
  X(StreamSynchronize, 2000)                                                                       \
  X(MemGetInfo, 3020)                                                                              \
  X(MemAlloc, 3020)                                                                                \
  X(MemFree, 3020)                                                                                 \
  X(MemHostAlloc, 2020)                                                                            \
  X(MemFreeHost, 2000)                                                                             \
  X(MemPoolCreate, 11020)                                                                          \
  X(MemPoolDestroy, 11020)                                                                         \
  X(MemPoolSetAttribute, 11020)                                                                    \
  X(MemPoolTrimTo, 11020)                                                                          \
  X(MemAllocFromPoolAsync, 11020)                                                                  \
  X(MemFreeAsync, 11020)                                                                           \
  X(MemcpyAsync, 4000)                                                                             \
  X(MemcpyHtoDAsync, 3020)                                                                         \
  X(MemcpyDtoHAsync, 3020)                                                                         \
  X(MemcpyDtoDAsync, 3020)                                                                         \
  X(Memcpy3DAsync, 3020)                                                                           \
  X(MemsetD8Async, 3020)                                                                           \
  X(ModuleLoadData, 2000)                                                                          \
  X(ModuleUnload, 2000)                                                                            \
  X(ModuleGetFunction, 2000)                                                                       \
  X(ModuleGetGlobal, 3020)                                                                         \
  X(FuncGetAttribute, 2020)                                                                        \
  X(FuncSetAttribute, 9000)                                                                        \
  X(LaunchKernel, 4000)                                                                            \
  X(Array3DCreate, 3020)                                                                           \
  X(ArrayDestroy, 2000)                                                                            \
  X(TexObjectCreate, 5000)                                                                         \
  X(TexObjectDestroy, 5000)                                                                        \
  X(SurfObjectCreate, 5000)                                                                        \
  X(SurfObjectDestroy, 5000)

typedef struct {
#define X(name, version) PFN_cu##name##_v##version name;
  VK_DRIVER_FUNCTIONS(X)
#undef X
} vk_driver;

extern vk_driver vk_cu; // filled by vk_driver_load

bool vk_driver_load(vk_error *error);

// True for CUDA_SUCCESS. `doing` completes "CUDA failed to ...".
bool vk_driver_check(CUresult result, const char *doing, vk_error *error);
