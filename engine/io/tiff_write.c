#include "io/pipeline.h"
#include "io/tiff.h"
#include "io/tiff_messages.h"

#include <string.h>
#include <tiffio.h>

enum { STRIP_BYTES = 1 << 20, DIRECTORY_BYTES = 512, LEVEL = 7 }; // libtiff uses the same

// A block is a strip.
typedef struct {
  TIFF *tiff;
  const vk_output *output;
  const vk_array *array;
  const vk_tiff_stack *stack;
  size_t row_bytes, strip_rows, page_strips;
} writer;

static bool cannot_write(const vk_output *output, vk_error *error) {
  return vk_fail(error, "cannot write %s: %s", output->path,
                 vk_tiff_errno() ? strerror(vk_tiff_errno()) : vk_tiff_complaint());
}

// The tag is a ratio of two 32-bit numbers.
static bool fits_tag(double resolution) {
  return resolution <= UINT32_MAX && resolution * UINT32_MAX >= 1;
}

// It pays for grey values, and every reader knows it.
static bool has_predictor(const writer *w) {
  return w->stack->compress && vk_dtypes[w->array->dtype].size == 2;
}

static void set_tags(const writer *w) {
  TIFF *tiff = w->tiff;
  const vk_tiff_stack *stack = w->stack;
  const vk_dtype_info *type = &vk_dtypes[w->array->dtype];
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, stack->width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, stack->height);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)w->strip_rows);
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
  if (has_predictor(w))
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static bool take(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  size_t height = w->stack->height, y = block->number % w->page_strips * w->strip_rows;
  return vk_block_take(block, w->array,
                       (block->number / w->page_strips * height + y) * w->row_bytes,
                       vk_least(w->strip_rows, height - y) * w->row_bytes, error);
}

static void subtract_neighbours(uint16_t *row, size_t count, size_t distance) {
  for (size_t x = count - 1; x >= distance; x--)
    row[x] -= row[x - distance];
}

static bool deflate_strip(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  for (size_t at = 0; has_predictor(w) && at < block->in.size; at += w->row_bytes)
    subtract_neighbours((uint16_t *)(block->in.data + at), w->row_bytes / sizeof(uint16_t),
                        w->stack->is_rgb ? 3 : 1);
  return vk_block_deflate(block, LEVEL, error);
}

// Each directory goes before its samples. Otherwise tifffile takes the planes of an ImageJ file to
// be contiguous if they could all fit before the second directory, as two always can.
static bool begin_page(const writer *w) {
  set_tags(w);
  return w->stack->compress || (TIFFSetupStrips(w->tiff) && TIFFCheckpointDirectory(w->tiff));
}

static bool put(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  size_t strip = block->number % w->page_strips;
  vk_tiff_listen();
  return ((strip > 0 || begin_page(w)) &&
          TIFFWriteRawStrip(w->tiff, (uint32_t)strip, block->in.data, (tmsize_t)block->in.size) >=
              0 &&
          (strip + 1 < w->page_strips || TIFFWriteDirectory(w->tiff))) ||
         cannot_write(w->output, error);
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
  writer w = {tiff, output, array, stack};
  w.row_bytes = vk_dtypes[array->dtype].size * stack->width * (stack->is_rgb ? 3 : 1);
  w.strip_rows = vk_least(vk_rows_in(STRIP_BYTES, w.row_bytes), stack->height);
  w.page_strips = vk_pieces_in(stack->height, w.strip_rows);
  vk_pipeline pipeline = {
      take,         stack->compress ? deflate_strip : NULL, put,
      &w,           stack->pages * w.page_strips,           array->memory->bytes,
      "writing MiB"};
  bool ok = vk_pipeline_run(pipeline, error);
  TIFFCleanup(tiff); // leaves the file open
  return ok;
}
