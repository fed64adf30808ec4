#include "kernel/module.h"

#include <stdio.h>
#include <stdlib.h>

enum { IDLE_MODULES = 256, OLDEST_ARCH = 50 };

static void destroy(vk_device *device, vk_module *module) {
  if (module->handle)
    device->ops->unload(device, module->handle);
  vk_text_free(&module->source);
  vk_text_free(&module->instance);
  free(module->functions);
  free(module->constants);
  free(module);
}

void vk_modules_unload_idle(vk_engine *engine, int keep) {
  for (vk_module **link = &engine->modules; *link;) {
    vk_module *module = *link;
    if (module->users > 0 || keep-- > 0) {
      link = &module->next;
    } else {
      *link = module->next;
      destroy(engine->device, module);
    }
  }
}

void vk_module_release(vk_module *module) {
  module->users--;
}

static void *find_stub(vk_device *device, vk_module *module, const vk_image *image,
                       const char *kind, int number) {
  char name[32];
  snprintf(name, sizeof name, "vk_%s_%d", kind, number);
  return device->ops->find_variable(device, module->handle, image, name);
}

static bool add_function(vk_device *device, vk_module *module, const vk_image *image, int number,
                         vk_declared declared, vk_error *error) {
  void *signature = find_stub(device, module, image, "signature", number);
  if (!signature)
    return true;
  char name[256];
  snprintf(name, sizeof name, "%.*s", VK_SPAN(declared.name));
  vk_symbol symbol = {number, name, number == VK_MAX_DECLARED};
  vk_function *function = &module->functions[module->function_count];
  function->name = declared.name;
  function->parameters = declared.parameters;
  function->handle = device->ops->find_function(device, module->handle, image, symbol);
  module->function_count += function->handle != NULL;
  return device->ops->download(device, &function->signature, signature, sizeof(vk_signature),
                               error);
}

static bool add_constant(vk_device *device, vk_module *module, const vk_image *image, int number,
                         vk_declared declared, vk_error *error) {
  void *type = find_stub(device, module, image, "constant", number);
  if (!type)
    return true;
  char name[256];
  snprintf(name, sizeof name, "%.*s", VK_SPAN(declared.name));
  vk_constant *constant = &module->constants[module->constant_count];
  constant->name = declared.name;
  constant->address = device->ops->find_variable(device, module->handle, image, name);
  module->constant_count += constant->address != NULL;
  return device->ops->download(device, &constant->type, type, sizeof(vk_type), error);
}

// "ns::project<AlongX>" takes its parameters' names from the declaration of `project`.
static vk_declared declaration_of(const vk_unit *unit, const char *instance) {
  const char *end = strchrnul(instance, '<'), *start = end;
  while (start > instance && vk_is_name_char(start[-1]))
    start--;
  vk_declared found = {.name = vk_span_of(instance)};
  for (int i = 0; i < unit->count; i++) {
    vk_span name = unit->declared[i].name;
    if (name.size == (size_t)(end - start) && !memcmp(name.start, start, name.size))
      found.parameters = unit->declared[i].parameters;
  }
  return found;
}

static bool read_stubs(vk_device *device, vk_module *module, const vk_unit *unit,
                       const vk_image *image, vk_error *error) {
  module->functions = calloc((size_t)unit->count + 1, sizeof *module->functions);
  module->constants = calloc((size_t)unit->count + 1, sizeof *module->constants);
  if (!module->functions || !module->constants || module->instance.failed)
    return vk_fail_host_memory(error);
  for (int i = 0; i < unit->count; i++) {
    vk_declared declared = unit->declared[i];
    if (!(declared.is_kernel ? add_function(device, module, image, i, declared, error)
                             : add_constant(device, module, image, i, declared, error)))
      return false;
  }
  return module->instance.size == 0 ||
         add_function(device, module, image, VK_MAX_DECLARED,
                      declaration_of(unit, module->instance.data), error);
}

// Frees the entry.
static vk_module *load(vk_engine *engine, vk_recipe recipe, vk_hash key, vk_entry *entry,
                       vk_error *error) {
  vk_device *device = engine->device;
  vk_unit unit = {0};
  vk_module *module = calloc(1, sizeof *module);
  bool ok = module || vk_fail_host_memory(error);
  if (ok) {
    vk_text_puts(&module->instance, recipe.instance);
    ok = vk_recipe_unit(engine, recipe, &unit, error) &&
         device->ops->load(device, &entry->image, &module->handle, error) &&
         read_stubs(device, module, &unit, &entry->image, error);
    if (ok && recipe.filling == VK_AT_LAUNCH)
      module->late = device->ops->find_variable(device, module->handle, &entry->image, "vk_late");
    module->source = unit.filled;
    unit.filled = (vk_text){0};
  }
  if (ok)
    snprintf(engine->compiler, sizeof engine->compiler, "%s",
             vk_text_string(&entry->image.compiler));
  vk_unit_free(&unit);
  vk_entry_free(entry);
  if (!ok) {
    if (module)
      destroy(device, module);
    return NULL;
  }
  vk_modules_unload_idle(engine, IDLE_MODULES);
  module->key = key;
  module->next = engine->modules;
  return engine->modules = module;
}

static vk_module *find_loaded(vk_engine *engine, vk_hash key) {
  for (vk_module **link = &engine->modules; *link; link = &(*link)->next) {
    vk_module *module = *link;
    if (XXH128_isEqual(module->key, key)) {
      *link = module->next;
      module->next = engine->modules;
      return engine->modules = module;
    }
  }
  return NULL;
}

// NULL also for an entry that will not load, which is then built again.
static vk_module *find_without_compiling(vk_engine *engine, vk_recipe recipe) {
  vk_error ignored;
  vk_hash key;
  vk_entry entry;
  if (!vk_recipe_key(engine, recipe, &key, &ignored))
    return NULL;
  vk_module *module = find_loaded(engine, key);
  if (module || !vk_cache_get(&engine->cache, key, &entry))
    return module;
  module = load(engine, recipe, key, &entry, &ignored);
  engine->cache_hits += module != NULL;
  return module;
}

static vk_module *find_either_filling(vk_engine *engine, vk_recipe recipe) {
  vk_filling wanted = recipe.filling;
  recipe.filling = VK_LITERAL;
  vk_module *module = find_without_compiling(engine, recipe);
  recipe.filling = wanted;
  return module || wanted == VK_LITERAL ? module : find_without_compiling(engine, recipe);
}

// What was precompiled for an older GPU runs on this one: as its CUBIN, or else through its PTX.
static vk_module *find_for_older_gpu(vk_engine *engine, vk_recipe recipe) {
  vk_module *module = NULL;
  while (!module && recipe.target.kind == VK_CUDA && --recipe.target.arch >= OLDEST_ARCH)
    module = find_either_filling(engine, recipe);
  return module;
}

vk_module *vk_module_acquire(vk_engine *engine, const vk_variant *variant, const char *instance,
                             vk_error *error) {
  vk_device *device = vk_engine_device(engine, error);
  if (!device)
    return NULL;
  vk_filling filling = engine->specialize || variant->late_count == 0 ? VK_LITERAL : VK_AT_LAUNCH;
  vk_recipe recipe = {variant, filling, instance, device->target};
  vk_module *module = find_either_filling(engine, recipe);
  if (!module && (engine->no_compile || !vk_compiler_available(recipe.target, error)))
    module = find_for_older_gpu(engine, recipe);
  vk_hash key;
  vk_entry entry;
  if (!module && vk_recipe_key(engine, recipe, &key, error) &&
      vk_build(engine, recipe, &entry, error))
    module = load(engine, recipe, key, &entry, error);
  if (module)
    module->users++;
  return module;
}
