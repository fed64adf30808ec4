// Takes an array from the device, front to back, through a small buffer on the host. Every piece
// polls Ctrl-C and advances a progress bar, so a format's own code need do neither.
#pragma once

#include "base/progress.h"
#include "device/array.h"

enum { VK_PIECE = 1 << 22 }; // bytes: enough to hide a copy's latency, and still in the CPU's cache

typedef struct {
  const vk_array *array;
  char *piece;
  size_t capacity, taken; // bytes
  vk_progress progress;
} vk_unloader;

vk_unloader vk_unloader_open(const vk_array *array);
void vk_unloader_close(vk_unloader *unloader);

// The array's next bytes, which the caller may change, until the next call. NULL on failure.
void *vk_unloader_take(vk_unloader *unloader, size_t bytes, vk_error *error);

static inline size_t vk_least(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline long long vk_mebibytes(size_t bytes) {
  return (long long)(bytes >> 20);
}

// How many rows make about `bytes`; at least one.
static inline size_t vk_rows_in(size_t bytes, size_t row_bytes) {
  return row_bytes < bytes ? bytes / row_bytes : 1;
}
