#include "kernel/module.h"

#include "kernel/hints.h"

#include <stdio.h>
#include <stdlib.h>

enum { IDLE_MODULES = 256, OLDEST_ARCH = 50 };

static void free_members(vk_members members) {
  for (int i = 0; i < members.count; i++)
    free(members.each[i].types);
  free(members.each);
}

static void destroy(vk_device *device, vk_module *module) {
  if (module->handle)
    device->ops->unload(device, module->handle);
  vk_text_free(&module->instance);
  vk_declared_free(module->declared, module->declared_count);
  free_members(module->functions);
  free_members(module->variables);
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

static bool ends_in(const char *qualified, vk_span name) {
  size_t size = strlen(qualified);
  const char *end = qualified + (size > name.size ? size - name.size : 0);
  return vk_span_is(name, end) && (end == qualified || end[-1] == ':');
}

const vk_member *vk_find_member(vk_members members, const char *name, bool by_end) {
  const vk_member *found = NULL;
  int matches = 0;
  for (const vk_member *member = members.each; member < members.each + members.count; member++) {
    if (!strcmp(member->name, name))
      return member;
    if (by_end && ends_in(member->name, vk_span_of(name)) && ++matches)
      found = member;
  }
  return matches == 1 ? found : NULL;
}

void vk_list_members(vk_members members, vk_text *names) {
  for (int i = 0; i < members.count; i++)
    vk_text_printf(names, "%s%s", i ? ", " : "", members.each[i].name);
}

// A stub holds the numbers of its trees and of their nodes, and then those.
static bool read_types(vk_device *device, const char *stub, vk_member *member, vk_error *error) {
  uint32_t counts[2];
  if (!device->ops->download(device, counts, stub, sizeof counts, error))
    return false;
  member->count = (int)counts[0];
  member->types = calloc(counts[1] + 1, sizeof(vk_node));
  return member->types ? device->ops->download(device, member->types, stub + sizeof counts,
                                               counts[1] * sizeof(vk_node), error)
                       : vk_fail_host_memory(error);
}

static bool add_member(vk_device *device, vk_module *module, const vk_image *image, int number,
                       vk_member member, vk_error *error) {
  char name[32];
  snprintf(name, sizeof name, "vk_types_%d", number);
  void *stub = device->ops->find_variable(device, module->handle, image, (vk_symbol){-1, name});
  bool is_kernel = number == 0 || member.declared->kind == VK_KERNEL;
  if (stub)
    member.handle = (is_kernel ? device->ops->find_function : device->ops->find_variable)(
        device, module->handle, image, (vk_symbol){number, member.name, number == 0});
  if (!member.handle)
    return true;
  vk_members *members = is_kernel ? &module->functions : &module->variables;
  members->each[members->count] = member;
  return read_types(device, stub, &members->each[members->count++], error);
}

// "ns::project<AlongX>" takes its parameters' names from the declaration of `project`.
static const vk_declared *declaration_of(const vk_module *module, const char *instance) {
  const char *end = strchrnul(instance, '<'), *start = end;
  while (start > instance && vk_is_name_char(start[-1]))
    start--;
  for (int i = module->declared_count - 1; i >= 0; i--)
    if (ends_in(module->declared[i].name, (vk_span){start, (size_t)(end - start)}))
      return &module->declared[i];
  return NULL;
}

static bool read_stubs(vk_device *device, vk_module *module, const vk_image *image,
                       vk_error *error) {
  module->functions.each = calloc((size_t)module->declared_count + 1, sizeof(vk_member));
  module->variables.each = calloc((size_t)module->declared_count + 1, sizeof(vk_member));
  if (!module->functions.each || !module->variables.each || module->instance.failed)
    return vk_fail_host_memory(error);
  const char *instance = module->instance.data;
  if (*instance && !add_member(device, module, image, 0,
                               (vk_member){declaration_of(module, instance), instance}, error))
    return false;
  for (int i = 0; i < module->declared_count; i++) {
    const vk_declared *declared = &module->declared[i];
    if (declared->has_stub && !declared->is_overloaded &&
        !add_member(device, module, image, i + 1, (vk_member){declared, declared->name}, error))
      return false;
  }
  return true;
}

static bool fill_module(vk_engine *engine, vk_recipe recipe, const vk_image *image,
                        vk_module *module, vk_error *error) {
  vk_device *device = engine->device;
  vk_unit unit = {0};
  vk_text_puts(&module->instance, recipe.instance);
  bool ok = vk_recipe_unit(engine, recipe, VK_FULL, &unit, error);
  if (ok && recipe.target.kind != VK_CUDA)
    vk_warn_of_lockstep(recipe.variant, &unit);
  module->declared = unit.declared;
  module->declared_count = unit.count;
  unit.declared = NULL;
  unit.count = 0;
  vk_unit_free(&unit);
  if (!ok || !device->ops->load(device, image, &module->handle, error) ||
      !read_stubs(device, module, image, error))
    return false;
  if (recipe.filling == VK_AT_LAUNCH)
    module->late =
        device->ops->find_variable(device, module->handle, image, (vk_symbol){-1, "vk_late"});
  if (device->has_watchdog && recipe.variant->template->options.sliced)
    module->slice =
        device->ops->find_variable(device, module->handle, image, (vk_symbol){-1, "vk_slice"});
  snprintf(engine->compiler, sizeof engine->compiler, "%s", vk_text_string(&image->compiler));
  return true;
}

// Frees the entry.
static vk_module *load(vk_engine *engine, vk_recipe recipe, vk_hash key, vk_entry *entry,
                       vk_error *error) {
  vk_module *module = calloc(1, sizeof *module);
  bool ok = module ? fill_module(engine, recipe, &entry->image, module, error)
                   : vk_fail_host_memory(error);
  vk_entry_free(entry);
  if (!ok) {
    if (module)
      destroy(engine->device, module);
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
static vk_module *find_in(const vk_cache *cache, vk_engine *engine, vk_recipe recipe) {
  vk_error ignored;
  vk_hash key;
  vk_entry entry;
  if (!vk_recipe_key(engine, recipe, &key, &ignored))
    return NULL;
  vk_module *module = find_loaded(engine, key);
  if (module || !vk_cache_get(cache, key, &entry))
    return module;
  module = load(engine, recipe, key, &entry, &ignored);
  engine->cache_hits += module != NULL;
  return module;
}

static vk_module *find_either_filling(vk_engine *engine, vk_recipe recipe) {
  vk_filling wanted = recipe.filling;
  recipe.filling = VK_LITERAL;
  vk_module *module = find_in(&engine->cache, engine, recipe);
  recipe.filling = wanted;
  return module || wanted == VK_LITERAL ? module : find_in(&engine->cache, engine, recipe);
}

// A CUBIN also runs on the later cards of its generation.
static vk_module *find_shipped(vk_engine *engine, vk_recipe recipe) {
  vk_module *module = find_in(&engine->shipped, engine, recipe);
  while (!module && recipe.target.kind == VK_CUDA && recipe.target.arch-- % 10 > 0)
    module = find_in(&engine->shipped, engine, recipe);
  return module;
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
  if (!module && !engine->no_compile)
    module = find_shipped(engine, recipe);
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
