// The `cpu` and `emulate` devices. They differ only in how their kernels are compiled.
#pragma once

#include "device/device.h"

vk_device *vk_cpu_open(vk_device_kind kind, vk_error *error);
