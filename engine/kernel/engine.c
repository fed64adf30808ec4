#include "kernel/engine.h"

#include "kernel/module.h"

#include <stdio.h>

static bool is_precompiled(const vk_device *gpu, void *context) {
  const vk_engine *engine = context;
  return engine->no_compile ||
         vk_cache_serves(&engine->cache, gpu->target.arch, gpu->driver / 1000);
}

vk_device *vk_engine_device(vk_engine *engine, vk_error *error) {
  engine->wanted.is_precompiled = is_precompiled;
  engine->wanted.context = engine;
  if (!engine->device)
    engine->device = vk_device_open(&engine->wanted, error);
  return engine->device;
}

const vk_source *vk_engine_prelude(vk_engine *engine, vk_device_kind kind, vk_error *error) {
  vk_source *prelude = &engine->preludes[kind != VK_CUDA];
  if (prelude->name)
    return prelude;
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/prelude/%s.h", engine->templates,
           kind == VK_CUDA ? "cuda" : "cpu");
  vk_source_request request = {.name = path, .prefix = "vk_prelude_"};
  return vk_source_load(prelude, request, error) ? prelude : NULL;
}

void vk_engine_close(vk_engine *engine) {
  vk_modules_unload_idle(engine, 0);
  vk_device_close(engine->device);
  engine->device = NULL;
  for (int i = 0; i < VK_COUNT(engine->preludes); i++)
    vk_source_free(&engine->preludes[i]);
}
