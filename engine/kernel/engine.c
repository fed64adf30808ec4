#include "kernel/engine.h"

#include "kernel/module.h"

#include <stdio.h>

vk_device *vk_engine_device(vk_engine *engine, vk_error *error) {
  if (!engine->device)
    engine->device = vk_device_open(engine->device_name, engine->turn, engine->memory_limit, error);
  return engine->device;
}

const vk_source *vk_engine_prelude(vk_engine *engine, vk_device_kind kind, vk_error *error) {
  vk_source *prelude = &engine->preludes[kind != VK_CUDA];
  if (prelude->name)
    return prelude;
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/prelude/%s.h", engine->templates,
           kind == VK_CUDA ? "cuda" : "cpu");
  return vk_source_load(prelude, (vk_source_request){.name = path}, error) ? prelude : NULL;
}

void vk_engine_close(vk_engine *engine) {
  vk_modules_unload_idle(engine, 0);
  vk_device_close(engine->device);
  engine->device = NULL;
  for (int i = 0; i < VK_COUNT(engine->preludes); i++)
    vk_source_free(&engine->preludes[i]);
}
