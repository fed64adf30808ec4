// Launching a kernel, and telling where one has strayed.
#include "base/interrupt.h"
#include "base/progress.h"
#include "kernel/kernel.h"
#include "kernel/statement.h"

#include <math.h>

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

// Each slice is sized by the time of the one before, and stays a small part of the grid, whose
// later blocks may cost far more than its first.
static bool launch_in_slices(const vk_kernel *kernel, const vk_shape *shape, void **arguments,
                             vk_error *error) {
  const double wanted_seconds = 0.05, most_growth = 4, least_slices = 16;
  vk_device *device = kernel->engine->device;
  unsigned all = shape->grid[0], rows = shape->grid[1] * shape->grid[2];
  double first = 1 + 4.0 * device->processors / rows, blocks = first;
  vk_shape part = *shape;
  for (unsigned done = 0; done < all; done += part.grid[0]) {
    part.grid[0] = (unsigned)fmin(blocks, all - done);
    unsigned slice[2] = {done, all - part.grid[0]};
    double started = vk_seconds();
    if (!device->ops->upload(device, kernel->module->slice, slice, sizeof slice, error) ||
        !device->ops->launch(device, kernel->function->handle, &part, arguments, error) ||
        (part.grid[0] < all && !device->ops->sync(device, error)))
      return false;
    blocks *= fmin(wanted_seconds / (vk_seconds() - started), most_growth);
    blocks = fmax(fmin(blocks, fmax(first, all / least_slices)), 1);
  }
  return true;
}

static bool launch(const vk_kernel *kernel, const vk_shape *shape, void **arguments,
                   vk_error *error) {
  vk_device *device = kernel->engine->device;
  return kernel->module->slice
             ? launch_in_slices(kernel, shape, arguments, error)
             : device->ops->launch(device, kernel->function->handle, shape, arguments, error);
}

// Ends the message of an error with the name of the allocation that it is about.
static bool name_stray(const vk_member *function, void **arguments, vk_stray stray,
                       vk_error *error) {
  vk_error start = *error;
  vk_text text = {0};
  size_t unit = 1;
  const vk_node *node = function->types;
  for (int i = 0; i < function->count && text.size == 0; i++, node += node->nodes) {
    if (node->type.kind != VK_IS_POINTER || *(void **)arguments[i] != stray.start)
      continue;
    vk_span name = vk_parameter_name(function->declared ? function->declared->parameters : "", i);
    vk_text_printf(&text, "argument %d (%.*s)", i + 1, VK_SPAN(name));
    unit = node->type.dtype == VK_ANY_DTYPE ? 1 : vk_dtypes[node->type.dtype].size;
  }
  vk_text_puts(&text, text.size ? "" : "an array");
  long long size = (long long)unit, index = (stray.offset - (stray.offset < 0) * (size - 1)) / size;
  if (stray.bytes > 0)
    vk_text_printf(&text, ", at %s %lld of %zu", unit > 1 ? "element" : "byte", index,
                   stray.bytes / unit);
  vk_error_set(error, start.cause, "%s %s", start.message, vk_text_string(&text));
  vk_text_free(&text);
  return false;
}

static bool launch_with_margins(const vk_kernel *kernel, const vk_shape *shape, void **arguments,
                                vk_error *error) {
  vk_device *device = kernel->engine->device;
  const vk_member *function = kernel->function;
  device->stray = (vk_stray){0};
  bool ok = launch(kernel, shape, arguments, error);
  if (!ok && device->stray.start)
    name_stray(function, arguments, device->stray, error);
  const vk_node *node = function->types;
  for (int i = 0; i < function->count; i++, node += node->nodes) {
    void *array = node->type.kind == VK_IS_POINTER ? *(void **)arguments[i] : NULL;
    vk_error damage;
    if (!array || device->ops->is_intact(device, array, &damage) || !ok)
      continue;
    *error = damage;
    ok = damage.cause == VK_STRAYED && name_stray(function, arguments, (vk_stray){array}, error);
  }
  return ok;
}

bool vk_kernel_launch(vk_kernel *kernel, const vk_shape *shape, void **arguments, vk_error *error) {
  vk_device *device = kernel->engine->device;
  if (!vk_keep_going(error) || !check_shape(device, shape, error) ||
      !check_block(&kernel->blocks, shape->block, error))
    return false;
  if (shape->grid[0] == 0 || shape->grid[1] == 0 || shape->grid[2] == 0)
    return true; // work over an empty array
  if (kernel->module->last_kernel != kernel->serial && !vk_kernel_restore(kernel, error))
    return false;
  kernel->engine->launches++;
  return (device->has_margins ? launch_with_margins : launch)(kernel, shape, arguments, error);
}

static bool copy_variables(vk_device *device, vk_members to, vk_members from, vk_error *error) {
  for (int i = 0; i < from.count; i++) {
    const vk_member *source = &from.each[i], *copy = vk_find_member(to, source->name, false);
    if (copy && !source->types->is_fixed &&
        !device->ops->copy(device, copy->handle, source->handle, source->types->type.bytes, error))
      return false;
  }
  return true;
}

void vk_kernel_trace_stray(vk_kernel *kernel, const vk_variant *variant, const vk_shape *shape,
                           void **arguments, vk_error *error) {
  vk_device *device = kernel->engine->device;
  bool was_checked = device->target.is_checked;
  vk_kernel twin = {0};
  vk_error traced, ignored;
  device->target.is_checked = device->has_margins && device->target.kind != VK_CUDA;
  if (device->target.is_checked && !was_checked &&
      vk_kernel_open(&twin, kernel->engine, variant, kernel->function->name, &ignored) &&
      copy_variables(device, twin.module->variables, kernel->module->variables, &ignored) &&
      !vk_kernel_launch(&twin, shape, arguments, &traced))
    *error = traced;
  else if (!device->has_margins)
    vk_error_set(error, VK_STRAYED, "%s; --check finds the line", (traced = *error).message);
  vk_kernel_close(&twin);
  device->target.is_checked = was_checked;
}
