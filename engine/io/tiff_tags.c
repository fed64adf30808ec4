#include "io/tiff_tags.h"

#include <tiffio.h>
#include <unistd.h>

enum { MOST_TAGS = 256, ENTRY = 12, BIG_ENTRY = 20 };

static const struct {
  uint16_t tag;
  const char *maker;
} MAKERS[] = {
    {33550, "GeoTIFF"},   {33629, "MetaMorph"}, {34118, "Zeiss"}, {34362, "Olympus"},
    {34412, "Zeiss LSM"}, {34680, "FEI"},       {34682, "FEI"},   {50431, "Tescan"},
};

static uint64_t number_at(TIFF *tiff, const uint8_t *bytes, size_t size) {
  uint64_t number = 0;
  for (size_t i = 0; i < size; i++)
    number = number << 8 | bytes[TIFFIsBigEndian(tiff) ? i : size - 1 - i];
  return number;
}

// An entry is a tag and a type of two bytes each, and then a count and a value of equal sizes.
static void take_entry(TIFF *tiff, const uint8_t *entry, size_t size, vk_tiff_tags *tags) {
  uint64_t tag = number_at(tiff, entry, 2), type = number_at(tiff, entry + 2, 2);
  if (tag == TIFFTAG_PREDICTOR)
    tags->predictor = (uint16_t)number_at(tiff, entry + 2 + size / 2, type == TIFF_LONG ? 4 : 2);
  for (int i = 0; i < VK_COUNT(MAKERS); i++)
    if (tag == MAKERS[i].tag)
      tags->maker = MAKERS[i].maker;
}

vk_tiff_tags vk_tiff_stored_tags(vk_tiff *tiff) {
  uint8_t bytes[MOST_TAGS * BIG_ENTRY] = {0};
  size_t at = TIFFIsBigTIFF(tiff) ? 8 : 2, size = TIFFIsBigTIFF(tiff) ? BIG_ENTRY : ENTRY;
  ssize_t held = pread(TIFFFileno(tiff), bytes, sizeof bytes, (off_t)TIFFCurrentDirOffset(tiff));
  vk_tiff_tags tags = {0};
  for (uint64_t left = number_at(tiff, bytes, at); left > 0 && (ssize_t)(at + size) <= held;
       left--, at += size)
    take_entry(tiff, bytes + at, size, &tags);
  return tags;
}
