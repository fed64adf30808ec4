// How a file stores its samples, and turning them into a volume's elements.
#pragma once

#include "base/dtype.h"

typedef enum {
  VK_PLAIN,
  VK_HALF,   // 16-bit floats, which become f32
  VK_BIASED, // 16-bit integers with 32768 added, which become i16
  VK_SCALED, // of the type `stored`, and to be multiplied and offset; they become i16, f32 or f64
} vk_sample_form;

typedef struct {
  vk_dtype dtype; // of the volume
  vk_sample_form form;
  bool big_endian;
  vk_dtype stored;
  double slope, intercept;
} vk_coding;

vk_dtype vk_sample_dtype(vk_coding coding); // in the file, or one of that size
size_t vk_sample_size(vk_coding coding);    // bytes in the file

// Whether samples that lie `stride` bytes apart are elements as they stand.
bool vk_samples_are_elements(vk_coding coding, size_t stride);
void vk_samples_convert(vk_coding coding, void *elements, const void *samples, size_t count,
                        size_t stride);

// Widens samples of fewer than 16 bits, highest bit first, to u8 if they fit and else to u16.
void vk_samples_unpack(void *wide, const void *packed, size_t count, unsigned bits);

// Adds to each of the widened samples the one `distance` before it, modulo 2 ^ bits.
void vk_samples_accumulate(void *samples, size_t count, size_t distance, unsigned bits);
