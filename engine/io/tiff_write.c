#include "io/tiff.h"
#include "io/tiff_messages.h"
#include "io/transfer.h"

#include <string.h>
#include <tiffio.h>

enum { STRIP_BYTES = 1 << 20, DIRECTORY_BYTES = 512 };

static bool cannot_write(const vk_output *output, vk_error *error) {
  return vk_fail(error, "cannot write %s: %s", output->path,
                 vk_tiff_errno() ? strerror(vk_tiff_errno()) : vk_tiff_complaint());
}

// The tag is a ratio of two 32-bit numbers.
static bool fits_tag(double resolution) {
  return resolution <= UINT32_MAX && resolution * UINT32_MAX >= 1;
}

static void set_tags(TIFF *tiff, const vk_dtype_info *type, const vk_tiff_stack *stack,
                     size_t strip_rows) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, stack->width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, stack->height);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)strip_rows);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)(8 * type->size));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, stack->is_rgb ? 3 : 1);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, stack->is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               type->is_float    ? SAMPLEFORMAT_IEEEFP
               : type->is_signed ? SAMPLEFORMAT_INT
                                 : SAMPLEFORMAT_UINT);
  if (fits_tag(stack->resolution[0]) && fits_tag(stack->resolution[1])) {
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, stack->resolution[0]);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, stack->resolution[1]);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  }
  if (stack->compress)
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  if (stack->compress && type->size == 2) // it pays for grey values, and every reader knows it
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static bool save_page(TIFF *tiff, const vk_output *output, vk_unloader *unloader,
                      const vk_tiff_stack *stack, vk_error *error) {
  const vk_dtype_info *type = &vk_dtypes[unloader->array->dtype];
  size_t row_bytes = type->size * stack->width * (stack->is_rgb ? 3 : 1);
  size_t rows = vk_least(vk_rows_in(STRIP_BYTES, row_bytes), stack->height);
  set_tags(tiff, type, stack, rows);
  // Each directory goes before its samples. Otherwise tifffile takes the planes of an ImageJ file
  // to be contiguous if they could all fit before the second directory, as two always can.
  if (!stack->compress && !(TIFFSetupStrips(tiff) && TIFFCheckpointDirectory(tiff)))
    return cannot_write(output, error);
  for (size_t y = 0, number = 0; y < stack->height; y += rows, number++) {
    size_t size = vk_least(rows, stack->height - y) * row_bytes;
    void *strip = vk_unloader_take(unloader, size, error);
    if (!strip)
      return false;
    vk_tiff_listen();
    if (TIFFWriteEncodedStrip(tiff, (uint32_t)number, strip, (tmsize_t)size) < 0)
      return cannot_write(output, error);
  }
  return TIFFWriteDirectory(tiff) || cannot_write(output, error);
}

bool vk_tiff_save(vk_output *output, const vk_array *array, const vk_tiff_stack *stack,
                  vk_error *error) {
  // The hundredth is for the strips' offsets, and for noise that deflate makes larger.
  double most = 1.01 * (double)array->memory->bytes + (double)stack->pages * DIRECTORY_BYTES;
  TIFF *tiff = vk_tiff_open_heard(output->fd, most > UINT32_MAX ? "w8" : "w");
  if (!tiff)
    return cannot_write(output, error);
  if (stack->description)
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, stack->description);
  vk_unloader unloader = vk_unloader_open(array);
  bool ok = true;
  for (uint32_t page = 0; ok && page < stack->pages; page++)
    ok = save_page(tiff, output, &unloader, stack, error);
  vk_unloader_close(&unloader);
  TIFFCleanup(tiff); // leaves the file open
  return ok;
}
