// Moves an array to or from the device, front to back, through a small buffer on the host. Every
// piece polls Ctrl-C and advances a progress bar, so a format's own code need do neither.
#pragma once

#include "base/progress.h"
#include "device/array.h"
#include "io/samples.h"

enum { VK_PIECE = 1 << 22 }; // bytes: enough to hide a copy's latency, and still in the CPU's cache

// The part of each of a file's planes that is wanted.
typedef struct {
  size_t x, y, width, height;
} vk_window;

typedef struct {
  vk_array *array;
  vk_window window;
  char *piece;
  size_t held, sent; // bytes
  vk_progress progress;
} vk_loader;

bool vk_loader_open(vk_loader *loader, vk_array *array, vk_window window, vk_error *error);
void vk_loader_close(vk_loader *loader);

// Whether a plane is as its header promised. The file may have been replaced since.
bool vk_loader_check(const vk_loader *loader, vk_dtype dtype, size_t width, size_t height,
                     vk_error *error);

// Appends `count` samples that lie `stride` bytes apart.
bool vk_loader_put(vk_loader *loader, vk_coding coding, const void *samples, size_t count,
                   size_t stride, vk_error *error);

// To append without a copy: write at most `*count` elements, which this may lower, then advance.
void *vk_loader_room(vk_loader *loader, size_t *count);
bool vk_loader_advance(vk_loader *loader, size_t count, vk_error *error);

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

// How many rows make about `bytes`; at least one.
static inline size_t vk_rows_in(size_t bytes, size_t row_bytes) {
  return row_bytes < bytes ? bytes / row_bytes : 1;
}
