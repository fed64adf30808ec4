// What we need of GDCM, for C. Many threads may call these at once. Messages leave out the path.
#pragma once

#include "base/error.h"

#include <stddef.h>

// The public elements before the pixels, as pairs of a name and a value, each after its length in
// four bytes. A name is a tag, such as 00280010; in a sequence it is like 52009230/1/00209113/1/...
// The caller frees the result.
char *vk_dicom_elements(const char *path, size_t *size, vk_error *error);

typedef struct {
  size_t width, height, frames, samples, sample_size;
  bool is_planar; // each frame has one sample of all its pixels, then the next
  char *bytes;    // the caller frees them, after a failure too
} vk_dicom_pixels;

bool vk_dicom_decode(const char *path, vk_dicom_pixels *pixels, vk_error *error);
