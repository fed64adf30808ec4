// Writes many small files at once, each on a core of its own.
#pragma once

#include "base/file.h"
#include "device/array.h"

typedef bool vk_file_saver(vk_output *output, const vk_array *array, const void *layout,
                           vk_error *error);

typedef struct {
  const char *path;
  const vk_array *array;
  const void *layout; // the format's own
} vk_small_file;

bool vk_save_together(vk_file_saver *save, const vk_small_file *files, size_t count,
                      vk_error *error);
