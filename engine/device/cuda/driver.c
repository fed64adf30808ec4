#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <stddef.h>

vk_driver vk_cu;

static bool loses_context(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

bool vk_driver_check(CUresult result, const char *doing, vk_error *error) {
  if (result == CUDA_SUCCESS)
    return true;
  const char *reason = NULL;
  if (vk_cu.GetErrorString(result, &reason) != CUDA_SUCCESS)
    reason = "unknown error";
  if (result == CUDA_ERROR_LAUNCH_TIMEOUT)
    return vk_fail(error,
                   "the display's watchdog ended a kernel that ran for seconds (CUDA error "
                   "702). The GPU and the volumes on it are lost until voxkiln restarts. Use "
                   "a GPU without a display, or smaller slabs with --memory and stream=true");
  if (loses_context(result))
    return vk_fail(error,
                   "a kernel failed on the GPU: %s (CUDA error %d). The GPU and the volumes on it "
                   "are lost until voxkiln restarts. To find the line, run with --check, "
                   "or under compute-sanitizer",
                   reason, (int)result);
  return vk_fail_with(error, result == CUDA_ERROR_OUT_OF_MEMORY ? VK_OUT_OF_MEMORY : VK_FAILED,
                      "CUDA failed to %s: %s (error %d)", doing, reason, (int)result);
}

bool vk_driver_load(vk_error *error) {
  static const struct {
    const char *name;
    int version;
    void *slot;
  } functions[] = {
#define X(name, version) {"cu" #name, version, &vk_cu.name},
      VK_DRIVER_FUNCTIONS(X)
#undef X
  };
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return vk_fail(error, "no NVIDIA driver was found (libcuda.so.1)");
  PFN_cuGetProcAddress_v11030 find =
      (PFN_cuGetProcAddress_v11030)dlsym(library, "cuGetProcAddress");
  for (int i = 0; i < VK_COUNT(functions); i++) {
    void **slot = functions[i].slot;
    // A missing function can come back as success and NULL.
    if (!find || find(functions[i].name, slot, functions[i].version, 0) != CUDA_SUCCESS || !*slot)
      return vk_fail(error, "the NVIDIA driver is too old: it lacks %s", functions[i].name);
  }
  return vk_driver_check(vk_cu.Init(0), "start", error);
}
