// Memory that ends at pages which may not be touched, so that a kernel which strays from it faults
// and does no harm to the heap. What its first and last page leave over is its margins.
#pragma once

#include "device/allocations.h"

bool vk_fenced_allocate(vk_allocations *all, size_t bytes, void **address, vk_error *error);
void vk_fenced_release(vk_allocations *all, void *address);
bool vk_fenced_is_intact(const vk_allocations *all, void *address, vk_error *error);
bool vk_fenced_is_near(vk_allocation allocation, const void *address); // within its fences

// The same with a fixed start and a size that changes, for a thread's shared memory.
typedef struct {
  char *start;
  size_t bytes, open; // as asked for, and in whole pages
} vk_region;

enum { VK_LARGEST_REGION = 1 << 26 };

bool vk_region_make(vk_region *region);
bool vk_region_resize(vk_region *region, size_t bytes);
bool vk_region_is_intact(vk_region *region);
