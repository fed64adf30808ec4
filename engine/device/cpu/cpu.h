// The `cpu` and `emulate` devices. They differ only in how their kernels are compiled.
#pragma once

#include "device/device.h"

// For one of several processes that run the same job on this machine: devices that are opened from
// now on take only their share of its cores and its memory.
void vk_cpu_share(int processes);

vk_device *vk_cpu_open(vk_device_kind kind, bool check, vk_error *error);

// What this process may plan for within the limit of its job or container.
size_t vk_cpu_allowance(void);
