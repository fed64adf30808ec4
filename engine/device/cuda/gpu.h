// The `cuda` device.
#pragma once

#include "device/device.h"

extern const bool vk_has_cuda; // false in a build without the CUDA Toolkit

// With `wraps`, an index past the last GPU starts again from the first.
vk_device *vk_gpu_open(int index, bool wraps, const vk_device_request *request, vk_error *error);
