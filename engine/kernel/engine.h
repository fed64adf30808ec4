// What one run shares: its settings, its device, the cache and the loaded modules.
#pragma once

#include "device/device.h"
#include "kernel/cache.h"
#include "kernel/variant.h"

typedef struct vk_module vk_module;

// Starts zeroed, and is then given its settings.
typedef struct {
  char templates[PATH_MAX]; // the folder of the built-ins
  vk_device_request wanted;
  bool specialize; // compile late parameters as literals
  bool no_compile; // a miss is an error
  vk_cache cache;
  vk_cache shipped; // the kernels that came with the program

  vk_device *device;     // NULL until first needed
  vk_source preludes[2]; // for CUDA and for the CPU, likewise
  vk_module *modules;    // the most recently used first
  char compiler[64];     // that made the module which was loaded last
  atomic_llong compiles, cache_hits;
  long long launches, kernels_opened;
} vk_engine;

vk_device *vk_engine_device(vk_engine *engine, vk_error *error);
const vk_source *vk_engine_prelude(vk_engine *engine, vk_device_kind kind, vk_error *error);

// Every array, texture and kernel must have been freed.
void vk_engine_close(vk_engine *engine);
