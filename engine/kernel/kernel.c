#include "kernel/kernel.h"

#include <stdlib.h>

bool vk_check_entry(const char *entry, vk_error *error) {
  for (const char *c = entry; *c; c++)
    if (!vk_is_name_char(*c) && !strchr("<>,:*- ", *c))
      return vk_fail(error, "entry '%s' is not a kernel's name, such as step or project<AlongX>",
                     entry);
  return true;
}

// Without a name it is the only kernel, or else the only one outside namespaces.
static const vk_member *find_function(const vk_module *module, const char *entry) {
  vk_members all = module->functions;
  if (*entry)
    return vk_find_member(all, entry, true);
  const vk_member *found = all.each;
  int outside = 0;
  for (int i = 0; i < all.count; i++)
    if (!strchr(all.each[i].name, ':') && ++outside)
      found = &all.each[i];
  return all.count == 1 || outside == 1 ? found : NULL;
}

static bool no_such_entry(const vk_variant *variant, const vk_module *module, const char *entry,
                          vk_error *error) {
  const char *file = variant->template->source.name;
  vk_text names = {0};
  vk_list_members(module->functions, &names);
  if (names.size == 0)
    vk_error_set(error, VK_FAILED,
                 "%s has no plain __global__ function%s%s; name a C++ template's instance as "
                 "entry=\"name<int>\"",
                 file, *entry ? " " : "", entry);
  else if (*entry)
    vk_error_set(error, VK_FAILED, "%s has no kernel %s; it has %s", file, entry, names.data);
  else
    vk_error_set(error, VK_FAILED, "%s has several kernels; choose an entry from %s", file,
                 names.data);
  vk_text_free(&names);
  return false;
}

// A plain name is in the module that all such names share, unless a macro declares it.
static vk_module *acquire_with(vk_engine *engine, const vk_variant *variant, const char *entry,
                               vk_error *error) {
  if (strchr(entry, '<'))
    return vk_module_acquire(engine, variant, entry, error);
  vk_module *shared = vk_module_acquire(engine, variant, "", error);
  if (!shared || find_function(shared, entry))
    return shared;
  vk_module *own = *entry ? vk_module_acquire(engine, variant, entry, error) : NULL;
  if (!own)
    no_such_entry(variant, shared, entry, error);
  vk_module_release(shared);
  return own;
}

bool vk_kernel_open(vk_kernel *kernel, vk_engine *engine, const vk_variant *variant,
                    const char *entry, vk_error *error) {
  *kernel = (vk_kernel){.engine = engine, .serial = ++engine->kernels_opened};
  if (!vk_check_entry(entry, error) || !vk_variant_check_late(variant, error) ||
      !(kernel->module = acquire_with(engine, variant, entry, error)))
    return false;
  if (!(kernel->function = find_function(kernel->module, entry))) {
    no_such_entry(variant, kernel->module, entry, error);
    vk_kernel_close(kernel);
    return false;
  }
  kernel->blocks = variant->template->blocks;
  kernel->late_count = variant->late_count;
  vk_variant_late_values(variant, kernel->late_values);
  return true;
}

void vk_kernel_close(vk_kernel *kernel) {
  if (!kernel->module)
    return;
  for (int i = 0; kernel->tables && i < kernel->module->variables.count; i++)
    free(kernel->tables[i]);
  free((void *)kernel->tables);
  vk_module_release(kernel->module);
  kernel->module = NULL;
}

const vk_member *vk_kernel_find_variable(const vk_kernel *kernel, const char *name,
                                         vk_error *error) {
  const vk_member *variable = vk_find_member(kernel->module->variables, name, true);
  if (variable)
    return variable;
  vk_text names = {0};
  vk_list_members(kernel->module->variables, &names);
  vk_error_set(error, VK_FAILED, "there is no __constant__ %s; the template has %s", name,
               names.size ? names.data : "none");
  vk_text_free(&names);
  return NULL;
}

// A __device__ variable is not kept, for kernels may change it.
static bool keep_table(vk_kernel *kernel, const vk_member *variable, void *table, vk_error *error) {
  vk_module *module = kernel->module;
  if (variable->declared->kind == VK_CONSTANT && !kernel->tables)
    kernel->tables = (void **)calloc((size_t)module->variables.count, sizeof *kernel->tables);
  if (variable->declared->kind != VK_CONSTANT || !kernel->tables) {
    free(table);
    return variable->declared->kind != VK_CONSTANT || vk_fail_host_memory(error);
  }
  free(kernel->tables[variable - module->variables.each]);
  kernel->tables[variable - module->variables.each] = table;
  if (module->last_kernel != kernel->serial)
    module->last_kernel = 0;
  return true;
}

bool vk_kernel_set_variable(vk_kernel *kernel, const vk_member *variable, const void *bytes,
                            size_t size, vk_error *error) {
  vk_type type = variable->types->type;
  if (variable->types->is_fixed)
    return vk_fail(error, "%s is declared const, so it cannot be set", variable->name);
  if (size > type.bytes)
    return vk_fail(error, "%s holds %u bytes, not %zu", variable->name, type.bytes, size);
  void *table = calloc(type.bytes, 1);
  if (!table)
    return vk_fail_host_memory(error);
  vk_device *device = kernel->engine->device;
  bool ok =
      device->ops->upload(device, variable->handle, memcpy(table, bytes, size), type.bytes, error);
  return keep_table(kernel, variable, table, error) && ok;
}

bool vk_kernel_restore(vk_kernel *kernel, vk_error *error) {
  vk_module *module = kernel->module;
  vk_device *device = kernel->engine->device;
  size_t late_bytes = (size_t)kernel->late_count * sizeof *kernel->late_values;
  if (module->late && memcmp(module->late_values, kernel->late_values, late_bytes) != 0) {
    if (!device->ops->upload(device, module->late, kernel->late_values, late_bytes, error))
      return false;
    memcpy(module->late_values, kernel->late_values, late_bytes);
  }
  for (int i = 0; kernel->tables && i < module->variables.count; i++) {
    const vk_member *variable = &module->variables.each[i];
    if (kernel->tables[i] && !device->ops->upload(device, variable->handle, kernel->tables[i],
                                                  variable->types->type.bytes, error))
      return false;
  }
  module->last_kernel = kernel->serial;
  return true;
}

bool vk_kernel_get_variable(vk_kernel *kernel, const vk_member *variable, void *bytes,
                            vk_error *error) {
  vk_device *device = kernel->engine->device;
  return vk_kernel_restore(kernel, error) &&
         device->ops->download(device, bytes, variable->handle, variable->types->type.bytes, error);
}
