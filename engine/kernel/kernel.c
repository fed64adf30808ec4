#include "kernel/kernel.h"

#include "base/interrupt.h"

#include <stdlib.h>

bool vk_check_entry(const char *entry, vk_error *error) {
  for (const char *c = entry; *c; c++)
    if (!vk_is_name_char(*c) && !strchr("<>,:*- ", *c))
      return vk_fail(error, "entry '%s' is not a kernel's name, such as step or project<AlongX>",
                     entry);
  return true;
}

// Its index, or -1.
static int find_function(const vk_module *module, const char *entry) {
  for (int i = 0; i < module->function_count; i++)
    if (*entry ? vk_span_is(module->functions[i].name, entry) : module->function_count == 1)
      return i;
  return -1;
}

static bool no_such_entry(const vk_variant *variant, const vk_module *module, const char *entry,
                          vk_error *error) {
  const char *file = variant->template->source.name;
  vk_text names = {0};
  for (int i = 0; i < module->function_count; i++)
    vk_text_printf(&names, "%s%.*s", i ? ", " : "", VK_SPAN(module->functions[i].name));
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
  if (strpbrk(entry, "<:"))
    return vk_module_acquire(engine, variant, entry, error);
  vk_module *shared = vk_module_acquire(engine, variant, "", error);
  if (!shared || find_function(shared, entry) >= 0)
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
  int index = find_function(kernel->module, entry);
  if (index < 0) {
    no_such_entry(variant, kernel->module, entry, error);
    vk_kernel_close(kernel);
    return false;
  }
  kernel->function = &kernel->module->functions[index];
  kernel->blocks = variant->template->blocks;
  kernel->late_count = variant->late_count;
  vk_variant_late_values(variant, kernel->late_values);
  return true;
}

void vk_kernel_close(vk_kernel *kernel) {
  if (!kernel->module)
    return;
  for (int i = 0; kernel->tables && i < kernel->module->constant_count; i++)
    free(kernel->tables[i]);
  free((void *)kernel->tables);
  vk_module_release(kernel->module);
  kernel->module = NULL;
}

const vk_constant *vk_kernel_find_constant(const vk_kernel *kernel, const char *name,
                                           vk_error *error) {
  const vk_module *module = kernel->module;
  vk_text names = {0};
  for (int i = 0; i < module->constant_count; i++) {
    if (vk_span_is(module->constants[i].name, name)) {
      vk_text_free(&names);
      return &module->constants[i];
    }
    vk_text_printf(&names, "%s%.*s", i ? ", " : "", VK_SPAN(module->constants[i].name));
  }
  vk_error_set(error, VK_FAILED, "there is no __constant__ %s; the template has %s", name,
               names.size ? names.data : "none");
  vk_text_free(&names);
  return NULL;
}

bool vk_kernel_set_constant(vk_kernel *kernel, const vk_constant *constant, const void *bytes,
                            size_t size, vk_error *error) {
  vk_module *module = kernel->module;
  if (constant->type.is_const)
    return vk_fail(error, "%.*s is declared const, so it cannot be set", VK_SPAN(constant->name));
  if (size > constant->type.bytes)
    return vk_fail(error, "%.*s holds %u bytes, not %zu", VK_SPAN(constant->name),
                   constant->type.bytes, size);
  if (!kernel->tables)
    kernel->tables = (void **)calloc((size_t)module->constant_count, sizeof *kernel->tables);
  void *table = kernel->tables ? calloc(constant->type.bytes, 1) : NULL;
  if (!table)
    return vk_fail_host_memory(error);
  free(kernel->tables[constant - module->constants]);
  kernel->tables[constant - module->constants] = memcpy(table, bytes, size);
  if (module->last_kernel != kernel->serial)
    module->last_kernel = 0;
  vk_device *device = kernel->engine->device;
  return device->ops->upload(device, constant->address, table, constant->type.bytes, error);
}

static bool restore_state(vk_kernel *kernel, vk_error *error) {
  vk_module *module = kernel->module;
  vk_device *device = kernel->engine->device;
  size_t late_bytes = (size_t)kernel->late_count * sizeof *kernel->late_values;
  if (module->late && memcmp(module->late_values, kernel->late_values, late_bytes) != 0) {
    if (!device->ops->upload(device, module->late, kernel->late_values, late_bytes, error))
      return false;
    memcpy(module->late_values, kernel->late_values, late_bytes);
  }
  for (int i = 0; kernel->tables && i < module->constant_count; i++) {
    const vk_constant *constant = &module->constants[i];
    if (kernel->tables[i] && !device->ops->upload(device, constant->address, kernel->tables[i],
                                                  constant->type.bytes, error))
      return false;
  }
  module->last_kernel = kernel->serial;
  return true;
}

// The GPU's limits hold on every device, so that what runs on one runs on all.
static bool check_shape(const vk_device *device, const vk_shape *shape, vk_error *error) {
  const unsigned *grid = shape->grid, *block = shape->block;
  if (block[0] > 1024 || block[1] > 1024 || block[2] > 64 || block[0] * block[1] * block[2] > 1024)
    return vk_fail(error, "a block holds at most 1024 threads, and 64 along z, not %u x %u x %u",
                   block[0], block[1], block[2]);
  if (grid[1] > 65535 || grid[2] > 65535)
    return vk_fail(error, "a grid has at most 65535 blocks along y and z, not %u x %u x %u",
                   grid[0], grid[1], grid[2]);
  if (shape->shared > device->max_shared)
    return vk_fail(error, "a block has at most %zu bytes of shared memory here, not %u",
                   device->max_shared, shape->shared);
  return true;
}

static bool check_block(const vk_blocks *blocks, const unsigned *block, vk_error *error) {
  for (int i = 0; i < blocks->count; i++)
    if (!memcmp(blocks->sizes[i], block, sizeof blocks->sizes[i]))
      return true;
  if (blocks->count == 0)
    return true;
  vk_text allowed = {0};
  for (int i = 0; i < blocks->count; i++)
    vk_text_printf(&allowed, "%s%u x %u x %u", i ? " or " : "", blocks->sizes[i][0],
                   blocks->sizes[i][1], blocks->sizes[i][2]);
  vk_error_set(error, VK_FAILED, "its template declares a block of %s, not %u x %u x %u",
               vk_text_string(&allowed), block[0], block[1], block[2]);
  vk_text_free(&allowed);
  return false;
}

bool vk_kernel_launch(vk_kernel *kernel, const vk_shape *shape, void **arguments, vk_error *error) {
  vk_device *device = kernel->engine->device;
  if (!vk_keep_going(error) || !check_shape(device, shape, error) ||
      !check_block(&kernel->blocks, shape->block, error))
    return false;
  if (shape->grid[0] == 0 || shape->grid[1] == 0 || shape->grid[2] == 0)
    return true; // work over an empty array
  if (kernel->module->last_kernel != kernel->serial && !restore_state(kernel, error))
    return false;
  kernel->engine->launches++;
  return device->ops->launch(device, kernel->function->handle, shape, arguments, error);
}
