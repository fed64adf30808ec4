#include "io/samples.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are taken as little-endian");

size_t vk_sample_size(vk_coding coding) {
  return coding.form == VK_HALF ? 2 : vk_dtypes[coding.dtype].size;
}

bool vk_samples_are_elements(vk_coding coding, size_t stride) {
  return coding.form == VK_PLAIN && stride == vk_sample_size(coding) &&
         (!coding.big_endian || stride == 1);
}

static uint32_t widen_half(uint64_t half) {
  int exponent = (int)(half >> 10 & 31), fraction = (int)(half & 1023);
  float value = exponent == 31  ? (fraction ? NAN : INFINITY)
                : exponent == 0 ? ldexpf((float)fraction, -24)
                                : ldexpf((float)(fraction + 1024), exponent - 25);
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits | (uint32_t)(half >> 15) << 31;
}

// Inlined with constant sizes, so that each memcpy is one move.
__attribute__((always_inline)) static inline void convert(vk_coding coding, char *to,
                                                          size_t to_size, const char *from,
                                                          size_t size, size_t count,
                                                          size_t stride) {
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, from + i * stride, size);
    if (coding.big_endian)
      bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    if (size == 2)
      bits = to_size == 4 ? widen_half(bits) : coding.form == VK_BIASED ? bits ^ 0x8000 : bits;
    memcpy(to + i * to_size, &bits, to_size);
  }
}

void vk_samples_convert(vk_coding coding, void *elements, const void *samples, size_t count,
                        size_t stride) {
  size_t size = vk_sample_size(coding);
  if (vk_samples_are_elements(coding, stride))
    memcpy(elements, samples, count * size);
  else if (coding.form == VK_HALF)
    convert(coding, elements, 4, samples, 2, count, stride);
  else if (size == 1)
    convert(coding, elements, 1, samples, 1, count, stride);
  else if (size == 2)
    convert(coding, elements, 2, samples, 2, count, stride);
  else if (size == 4)
    convert(coding, elements, 4, samples, 4, count, stride);
  else
    convert(coding, elements, 8, samples, 8, count, stride);
}

void vk_samples_unpack(void *wide, const void *packed, size_t count, unsigned bits) {
  const uint8_t *next = packed;
  uint32_t window = 0;
  unsigned held = 0;
  for (size_t i = 0; i < count; i++) {
    for (; held < bits; held += 8)
      window = window << 8 | *next++;
    held -= bits;
    uint32_t value = window >> held & ((1U << bits) - 1);
    if (bits <= 8)
      ((uint8_t *)wide)[i] = (uint8_t)value;
    else
      ((uint16_t *)wide)[i] = (uint16_t)value;
  }
}
