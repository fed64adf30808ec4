// Sizes of the pieces in which voxels move between files and the device.
#pragma once

#include <stddef.h>

enum { VK_PIECE = 1 << 20 }; // bytes: enough to hide a copy's latency, and still in a core's cache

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

// How many pieces it takes to hold `total`, if the last may be short.
static inline size_t vk_pieces_in(size_t total, size_t piece) {
  return total / piece + (total % piece > 0);
}
