// The text that a compiler gets: the prelude, the filled template, and after each kernel and
// __constant__ table a stub through which the engine learns its types.
#pragma once

#include "kernel/variant.h"

enum { VK_MAX_DECLARED = 256 };

// A kernel or a table. Its index here is the number of its stub. The compiler may never see it,
// if it lies in a branch of an #if.
typedef struct {
  vk_span name;
  vk_span parameters; // a kernel's, between the parentheses
  bool is_kernel;
  bool has_stub; // C++ templates and members of namespaces get none until they are asked for
} vk_declared;

typedef struct {
  vk_text filled; // the spans point into this
  vk_text text;
  vk_declared declared[VK_MAX_DECLARED];
  int count;
} vk_unit;

// The stub of `instance`, unless that is empty, has the number VK_MAX_DECLARED.
bool vk_unit_build(vk_unit *unit, const vk_source *prelude, bool for_cpu, const vk_variant *variant,
                   vk_filling filling, const char *instance, vk_error *error);
void vk_unit_free(vk_unit *unit);

// The name of a kernel's parameter, counted from 0. Empty if it has none.
vk_span vk_parameter_name(vk_span parameters, int index);
