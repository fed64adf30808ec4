// One entry point of a variant, ready to launch. Kernels of one compiled variant share a module,
// so each keeps its own late values and tables, and puts them back when another has been there.
#pragma once

#include "kernel/module.h"

typedef struct {
  vk_engine *engine;
  vk_module *module; // NULL once closed
  const vk_function *function;
  vk_blocks blocks;
  long long serial;
  int late_count;
  uint64_t late_values[VK_MAX_PARAMETERS];
  void **tables; // for each of the module's constants, what this kernel was given, or NULL
} vk_kernel;

// `entry` is empty to take the template's only kernel.
bool vk_kernel_open(vk_kernel *kernel, vk_engine *engine, const vk_variant *variant,
                    const char *entry, vk_error *error);
void vk_kernel_close(vk_kernel *kernel);

// False unless `entry` could be the name of a kernel or of a C++ instance of one.
bool vk_check_entry(const char *entry, vk_error *error);

const vk_constant *vk_kernel_find_constant(const vk_kernel *kernel, const char *name,
                                           vk_error *error);
// What `size` leaves of the table is zeroed.
bool vk_kernel_set_constant(vk_kernel *kernel, const vk_constant *constant, const void *bytes,
                            size_t size, vk_error *error);

// `arguments` point at values of the types in the function's signature.
bool vk_kernel_launch(vk_kernel *kernel, const vk_shape *shape, void **arguments, vk_error *error);
