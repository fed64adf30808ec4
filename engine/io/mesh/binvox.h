// binvox: a text header, and then pairs of a value and how often it repeats.
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
  size_t sides[3]; // slowest first: x, z and y
  double translate[3], scale;
  vk_span runs; // those that are still to be decoded
} vk_binvox;

// Succeeds only if the runs add up to the sides' product.
bool vk_binvox_open(vk_span file, vk_binvox *binvox, vk_error *error);

// Decodes whole runs while they fit. Returns how many voxels they made.
size_t vk_binvox_decode(vk_binvox *binvox, uint8_t *voxels, size_t room);

// Appends runs of 0 and 1.
void vk_binvox_encode(const uint8_t *voxels, size_t count, vk_text *runs);
