// One entry point of a variant, ready to launch. Kernels of one compiled variant share a module,
// so each keeps its own late values and tables, and puts them back when another has been there.
#pragma once

#include "kernel/module.h"

typedef struct {
  vk_engine *engine;
  vk_module *module; // NULL once closed
  const vk_member *function;
  vk_blocks blocks;
  long long serial;
  int late_count;
  uint64_t late_values[VK_MAX_PARAMETERS];
  void **tables;    // for each of the module's variables, what this kernel was given, or NULL
  bool has_handles; // some variable was given an address or a texture
} vk_kernel;

// `entry` is empty to take the template's only kernel.
bool vk_kernel_open(vk_kernel *kernel, vk_engine *engine, const vk_variant *variant,
                    const char *entry, vk_error *error);
void vk_kernel_close(vk_kernel *kernel);

// False unless `entry` could be the name of a kernel or of a C++ instance of one.
bool vk_check_entry(const char *entry, vk_error *error);

const vk_member *vk_kernel_find_variable(const vk_kernel *kernel, const char *name,
                                         vk_error *error);
// What `size` leaves of the variable is zeroed.
bool vk_kernel_set_variable(vk_kernel *kernel, const vk_member *variable, const void *bytes,
                            size_t size, vk_error *error);
bool vk_kernel_get_variable(vk_kernel *kernel, const vk_member *variable, void *bytes,
                            vk_error *error);

// Puts its own late values and tables into the module.
bool vk_kernel_restore(vk_kernel *kernel, vk_error *error);

// `arguments` point at values of the function's types.
bool vk_kernel_launch(vk_kernel *kernel, const vk_shape *shape, void **arguments, vk_error *error);

// After a launch that strayed: repeats it with checks, where the device can, for a message that has
// the line. `variant` is the kernel's own.
void vk_kernel_trace_stray(vk_kernel *kernel, const vk_variant *variant, const vk_shape *shape,
                           void **arguments, vk_error *error);
