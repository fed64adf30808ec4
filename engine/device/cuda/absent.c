// Stands in for this folder in a build without the CUDA Toolkit.
#include "device/cuda/gpu.h"
#include "device/cuda/nvrtc_compiler.h"

const bool vk_has_cuda = false;

static bool absent(vk_error *error) {
  return vk_fail(error, "this voxkiln was built without the CUDA Toolkit");
}

vk_device *vk_gpu_open(int index, bool wraps, const vk_device_request *request, vk_error *error) {
  absent(error);
  return NULL;
}

vk_hash vk_nvrtc_identity(const vk_compile_options *options) {
  return (vk_hash){0};
}

bool vk_nvrtc_available(int arch, vk_error *error) {
  return absent(error);
}

bool vk_nvrtc_describe(int arch, vk_text *library, vk_text *folders, vk_error *error) {
  return absent(error);
}

bool vk_nvrtc_compile(int arch, const vk_compile_options *options, const vk_program *request,
                      vk_image *image, vk_error *error) {
  return absent(error);
}

bool vk_nvrtc_is_installed(void) {
  return false;
}
