// TIFF pages, through libtiff. What the pages mean together is for the caller to say. Messages
// about reading leave the file's name to the caller.
#pragma once

#include "base/file.h"
#include "io/loader.h"

typedef struct tiff vk_tiff; // libtiff's TIFF

typedef struct {
  uint64_t offset;      // of its directory
  uint64_t data_offset; // of its samples if they are stored as they are, else 0
  bool is_contiguous;   // all of them follow from there
  uint32_t width, height;
  uint32_t block_height; // of a strip or a tile
  uint16_t samples, bits;
  vk_coding coding;
  bool is_thumbnail, is_rgb, is_big_endian;
  float resolution[2];      // pixels a unit, or 0
  uint16_t resolution_unit; // 1 none, 2 inch, 3 centimetre
  const char *description;  // or NULL; valid until the next page
  uint16_t orientation;
  bool has_loose_predictor; // samples are differences, under a compression that defines none
  const char *maker;        // whose private tags hold the size of a pixel, or NULL
} vk_tiff_page;

vk_tiff *vk_tiff_open(const char *path, vk_error *error); // at its first page
void vk_tiff_close(vk_tiff *tiff);
bool vk_tiff_is_last(vk_tiff *tiff);
bool vk_tiff_next(vk_tiff *tiff, vk_error *error);

// False if the page cannot be decoded or the file is too small for it. `page` is filled anyway.
bool vk_tiff_describe(vk_tiff *tiff, vk_tiff_page *page, vk_error *error);

// One sample of each pixel of a page. If the page has u16 and the loader i16, they are biased.
typedef struct {
  uint64_t offset;
  uint32_t block_height;
  uint16_t sample;
} vk_tiff_plane;

bool vk_tiff_queue(vk_loader *loader, const char *path, vk_tiff_plane plane, vk_error *error);

typedef struct {
  uint32_t width, height, pages;
  bool is_rgb, compress;
  double resolution[2];    // pixels in the description's unit
  const char *description; // or NULL
} vk_tiff_stack;

// Writes BigTIFF where the file might pass 4 GiB.
bool vk_tiff_save(vk_output *output, const vk_array *array, const vk_tiff_stack *stack,
                  vk_error *error);
