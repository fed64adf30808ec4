// The `cuda` device.
#pragma once

#include "device/device.h"

vk_device *vk_gpu_open(int index, vk_error *error);
