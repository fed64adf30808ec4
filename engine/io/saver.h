// Writes stretches of an array to new files, a file each, while the device goes on with other work.
// Several files fill faster than one, which most file systems lock for each write.
#pragma once

#include "device/array.h"

#include <limits.h>

typedef struct {
  size_t offset, size; // bytes, in the array
  char path[PATH_MAX];
} vk_stretch;

typedef struct vk_saver vk_saver;

// Keeps a share of the array and a copy of the list.
vk_saver *vk_saver_start(const vk_array *array, const vk_stretch *stretches, size_t count,
                         vk_error *error);

// Each of these frees the saver. The second stops it early, and leaves its files unfinished.
bool vk_saver_finish(vk_saver *saver, vk_error *error);
void vk_saver_abandon(vk_saver *saver);
