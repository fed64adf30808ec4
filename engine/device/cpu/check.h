// Judges each address that a checked kernel uses.
#pragma once

#include "device/cpu/fenced.h"
#include "device/cpu/library.h"

// All that the running thread may touch.
typedef struct {
  const vk_library *library;
  const vk_allocations *arrays;
  vk_allocation shared, statics, stack, block;
  vk_allocation last; // of the arrays, which the next access is likely to be in too
} vk_bounds;

bool vk_is_in_bounds(vk_bounds *bounds, const char *address, size_t size);

// What an access that is out of bounds has missed, for "it reads ...". If that is an array, this
// adds only "outside" and returns where, for the caller to name it.
vk_stray vk_describe_stray(const vk_bounds *bounds, const char *address, vk_text *text);
