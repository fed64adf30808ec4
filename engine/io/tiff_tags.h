// Tags of the current page that libtiff drops or does not know, from the directory as it is stored.
#pragma once

#include "io/tiff.h"

typedef struct {
  uint16_t predictor; // or 0
  const char *maker;  // whose private tags hold the size of a pixel, or NULL
} vk_tiff_tags;

vk_tiff_tags vk_tiff_stored_tags(vk_tiff *tiff);
