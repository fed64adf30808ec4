// The allocations that have margins, in the order of their addresses, to tell where a kernel
// strayed.
#pragma once

#include "base/text.h"

enum { VK_MARGIN_BYTE = 0xa5 }; // what margins hold, and new memory under `emulate`

typedef struct {
  char *start;
  size_t bytes;
} vk_allocation;

typedef vk_text vk_allocations; // an array of them

bool vk_allocations_add(vk_allocations *all, vk_allocation added, vk_error *error);
vk_allocation vk_allocations_remove(vk_allocations *all, const void *start);

// The one that holds the address, or else lies nearest to it. NULL if there are none.
const vk_allocation *vk_allocations_near(const vk_allocations *all, const void *address);

// Checks and mends copies of the `before` bytes that precede an allocation and the `after` bytes
// that follow it. The message goes on from "it wrote", and ends before the allocation's name.
bool vk_check_margins(char *front, size_t before, char *back, size_t after, vk_error *error);
