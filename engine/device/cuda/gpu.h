// The `cuda` device.
#pragma once

#include "device/device.h"

// With `wraps`, an index past the last GPU starts again from the first.
vk_device *vk_gpu_open(int index, bool wraps, vk_error *error);
