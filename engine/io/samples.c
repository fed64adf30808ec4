#include "io/samples.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are taken as little-endian");

vk_dtype vk_sample_dtype(vk_coding coding) {
  return coding.form == VK_HALF ? VK_U16 : coding.form == VK_SCALED ? coding.stored : coding.dtype;
}

size_t vk_sample_size(vk_coding coding) {
  return vk_dtypes[vk_sample_dtype(coding)].size;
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

static void copy_samples(vk_coding coding, void *elements, const void *samples, size_t count,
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

static double value_at(vk_dtype dtype, const void *elements, size_t i) {
  switch (dtype) {
  case VK_U8:
    return ((const uint8_t *)elements)[i];
  case VK_I8:
    return ((const int8_t *)elements)[i];
  case VK_U16:
    return ((const uint16_t *)elements)[i];
  case VK_I16:
    return ((const int16_t *)elements)[i];
  case VK_U32:
    return ((const uint32_t *)elements)[i];
  case VK_I32:
    return ((const int32_t *)elements)[i];
  case VK_U64:
    return (double)((const uint64_t *)elements)[i];
  case VK_I64:
    return (double)((const int64_t *)elements)[i];
  case VK_F32:
    return ((const float *)elements)[i];
  default:
    return ((const double *)elements)[i];
  }
}

static void scale(vk_coding coding, void *to, const void *stored, size_t count) {
  for (size_t i = 0; i < count; i++) {
    double value = value_at(coding.stored, stored, i) * coding.slope + coding.intercept;
    if (coding.dtype == VK_I16)
      ((int16_t *)to)[i] = (int16_t)(value < INT16_MIN   ? INT16_MIN
                                     : value < INT16_MAX ? value
                                                         : INT16_MAX);
    else if (coding.dtype == VK_F32)
      ((float *)to)[i] = (float)value;
    else
      ((double *)to)[i] = value;
  }
}

void vk_samples_convert(vk_coding coding, void *elements, const void *samples, size_t count,
                        size_t stride) {
  if (coding.form != VK_SCALED) {
    copy_samples(coding, elements, samples, count, stride);
    return;
  }
  enum { BATCH = 512 };
  double stored[BATCH];
  vk_coding plain = {coding.stored, VK_PLAIN, coding.big_endian};
  for (size_t done = 0; done < count; done += BATCH) {
    size_t batch = count - done < BATCH ? count - done : BATCH;
    copy_samples(plain, stored, (const char *)samples + done * stride, batch, stride);
    scale(coding, (char *)elements + done * vk_dtypes[coding.dtype].size, stored, batch);
  }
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

void vk_samples_accumulate(void *samples, size_t count, size_t distance, unsigned bits) {
  size_t size = (bits + 7) / 8;
  for (size_t i = distance; i < count; i++) {
    char *own = (char *)samples + i * size;
    uint64_t before = 0, sum = 0;
    memcpy(&before, own - distance * size, size);
    memcpy(&sum, own, size);
    sum = (sum + before) & UINT64_MAX >> (64 - bits);
    memcpy(own, &sum, size);
  }
}
