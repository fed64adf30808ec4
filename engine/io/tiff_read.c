#include "base/interrupt.h"
#include "io/tiff.h"
#include "io/tiff_messages.h"
#include "io/tiff_tags.h"
#include "io/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

enum { HUGE_STRIP = 1 << 24, BLOCKS_A_PART = 8 }; // parts decode the block between them twice

static bool damaged(vk_error *error) {
  return vk_fail(error, "it is cut short or damaged (%s)",
                 vk_tiff_lost_tag() ? "a tag lies beyond its end" : vk_tiff_complaint());
}

// The mode has "m": a mapped file that shrinks, or whose server is lost, would end the process.
static TIFF *open_as(const char *path, const char *mode, vk_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  char order[2];
  if (fd < 0) {
    vk_error_set(error, VK_FAILED, "%s", strerror(errno));
    return NULL;
  }
  bool is_tiff =
      pread(fd, order, 2, 0) == 2 && order[0] == order[1] && (order[0] == 'I' || order[0] == 'M');
  TIFF *tiff = is_tiff ? vk_tiff_open_heard(fd, mode) : NULL;
  if (tiff && !vk_tiff_lost_tag())
    return tiff;
  if (is_tiff)
    damaged(error);
  else
    vk_error_set(error, VK_FAILED, "it is not a TIFF file");
  if (tiff)
    TIFFCleanup(tiff);
  close(fd);
  return NULL;
}

vk_tiff *vk_tiff_open(const char *path, vk_error *error) {
  return open_as(path, "rm", error);
}

void vk_tiff_close(vk_tiff *tiff) {
  if (tiff)
    TIFFClose(tiff);
}

bool vk_tiff_is_last(vk_tiff *tiff) {
  return TIFFLastDirectory(tiff);
}

bool vk_tiff_next(vk_tiff *tiff, vk_error *error) {
  vk_tiff_listen();
  return vk_keep_going(error) &&
         ((TIFFReadDirectory(tiff) && !vk_tiff_lost_tag()) || damaged(error));
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag) {
  uint16_t value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag) {
  uint32_t value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

static bool find_coding(TIFF *tiff, unsigned bits, vk_coding *coding, vk_error *error) {
  unsigned format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
  bool is_float = format == SAMPLEFORMAT_IEEEFP, is_signed = is_float || format == SAMPLEFORMAT_INT;
  bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  unsigned wide = is_unsigned && bits > 0 && bits < 16 ? (bits + 7) / 8 * 8 : bits;
  if (is_float && bits == 16) {
    *coding = (vk_coding){VK_F32, VK_HALF};
    return true;
  }
  for (int i = 0; i < VK_DTYPE_COUNT && (is_signed || is_unsigned); i++) {
    const vk_dtype_info *type = &vk_dtypes[i];
    *coding = (vk_coding){(vk_dtype)i};
    if (8 * type->size == wide && type->is_float == is_float && type->is_signed == is_signed)
      return true;
  }
  return vk_fail(error, "it has %u-bit %s, which no dtype holds", bits,
                 is_float                   ? "floats"
                 : is_signed || is_unsigned ? "integers"
                                            : "complex numbers");
}

static bool check_codec(TIFF *tiff, vk_error *error) {
  uint16_t codec = short_tag(tiff, TIFFTAG_COMPRESSION);
  if (!TIFFIsCODECConfigured(codec)) {
    const TIFFCodec *known = TIFFFindCODEC(codec);
    return vk_fail(error, "its compression, %u (%s), is not supported; save it with deflate or LZW",
                   codec, known ? known->name : "unknown to libtiff");
  }
  if (long_tag(tiff, TIFFTAG_IMAGEDEPTH) > 1)
    return vk_fail(error, "its pages have depth, which is not supported; save a page a slice");
  if (short_tag(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR)
    return true;
  return (codec == COMPRESSION_JPEG &&
          TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)) ||
         vk_fail(error, "its colours are YCbCr, which is supported only with JPEG");
}

// The most bytes that one byte of the file can stand for.
static double expansion(TIFF *tiff) {
  switch (short_tag(tiff, TIFFTAG_COMPRESSION)) {
  case COMPRESSION_NONE:
    return 1;
  case COMPRESSION_PACKBITS:
    return 64;
  case COMPRESSION_DEFLATE:
  case COMPRESSION_ADOBE_DEFLATE:
    return 1032;
  case COMPRESSION_LZW:
    return 4096;
  default:
    return 1 << 20;
  }
}

static unsigned sample_planes(TIFF *tiff) {
  bool is_planar = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  return is_planar ? short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL) : 1;
}

static bool check_extent(TIFF *tiff, const vk_tiff_page *page, vk_error *error) {
  uint64_t file_size = TIFFGetSizeProc(tiff)(TIFFClientdata(tiff));
  uint32_t blocks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  double held = 0;
  double needed = TIFFIsTiled(tiff)
                      ? (double)TIFFTileSize64(tiff) * blocks
                      : (double)TIFFScanlineSize64(tiff) * page->height * sample_planes(tiff);
  bool is_whole = needed > 0;
  for (uint32_t i = 0; is_whole && i < blocks; i++) {
    uint64_t offset = TIFFGetStrileOffset(tiff, i), size = TIFFGetStrileByteCount(tiff, i);
    is_whole = size > 0 && offset > 0 && offset <= file_size && size <= file_size - offset;
    held += (double)size;
  }
  return (is_whole && needed <= held * expansion(tiff)) ||
         vk_fail(error, "it is cut short or its header is wrong: it cannot hold %u x %u pixels",
                 page->width, page->height);
}

// Its strips follow one another, so that it can be read as raw data.
static bool is_contiguous(TIFF *tiff, const vk_tiff_page *page) {
  uint64_t at = page->data_offset, row_bytes = TIFFScanlineSize64(tiff);
  bool is = at > 0 && short_tag(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
  for (uint32_t i = 0, left = page->height; is && left > 0; i++) {
    uint32_t rows = left < page->block_height ? left : page->block_height;
    is = TIFFGetStrileOffset(tiff, i) == at && TIFFGetStrileByteCount(tiff, i) >= rows * row_bytes;
    at += rows * row_bytes, left -= rows;
  }
  return is;
}

// libtiff undoes a predictor only for the compressions that define one.
static bool find_stored_tags(TIFF *tiff, vk_tiff_page *page, vk_error *error) {
  vk_tiff_tags tags = vk_tiff_stored_tags(tiff);
  uint16_t codec = short_tag(tiff, TIFFTAG_COMPRESSION);
  page->maker = tags.maker;
  page->has_loose_predictor = tags.predictor > PREDICTOR_NONE &&
                              (codec == COMPRESSION_NONE || codec == COMPRESSION_PACKBITS);
  if (!page->has_loose_predictor)
    return true;
  page->data_offset = 0;
  return tags.predictor == PREDICTOR_HORIZONTAL ||
         vk_fail(error, "its predictor, %u, is supported only with deflate or LZW", tags.predictor);
}

bool vk_tiff_describe(vk_tiff *tiff, vk_tiff_page *page, vk_error *error) {
  uint16_t colours = short_tag(tiff, TIFFTAG_PHOTOMETRIC);
  *page = (vk_tiff_page){
      .offset = TIFFCurrentDirOffset(tiff),
      .width = long_tag(tiff, TIFFTAG_IMAGEWIDTH),
      .height = long_tag(tiff, TIFFTAG_IMAGELENGTH),
      .block_height = long_tag(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP),
      .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
      .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
      .is_thumbnail = long_tag(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK),
      .is_rgb = colours == PHOTOMETRIC_RGB || colours == PHOTOMETRIC_YCBCR,
      .is_big_endian = TIFFIsBigEndian(tiff),
      .resolution_unit = short_tag(tiff, TIFFTAG_RESOLUTIONUNIT),
      .orientation = short_tag(tiff, TIFFTAG_ORIENTATION),
  };
  TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &page->resolution[0]);
  TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &page->resolution[1]);
  TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &page->description);
  if (short_tag(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE && !TIFFIsTiled(tiff) &&
      page->bits % 8 == 0 && sample_planes(tiff) == 1)
    page->data_offset = TIFFGetStrileOffset(tiff, 0);
  bool ok = find_coding(tiff, page->bits, &page->coding, error) && check_codec(tiff, error) &&
            check_extent(tiff, page, error) && find_stored_tags(tiff, page, error);
  page->is_contiguous = ok && is_contiguous(tiff, page);
  return ok;
}

// The decoded tiles that the window crosses at one height. A strip is a tile as wide as the page.
// A huge strip is decoded a row at a time, which saves memory and lets Ctrl-C in.
typedef struct {
  vk_tiff_page page;
  uint16_t sample;
  size_t width, height;         // of a tile
  size_t row_bytes, tile_bytes; // as decoded
  size_t interleaved;           // samples that a tile has of each pixel
  size_t first, count;          // which tiles, from the left
  bool is_by_rows;
  size_t end; // the row after those that are decoded
  char *tiles, *unpacked;
} band;

static bool plan_band(TIFF *tiff, band *b, vk_window window, vk_error *error) {
  bool is_tiled = TIFFIsTiled(tiff);
  b->width = is_tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH) : b->page.width;
  b->height = is_tiled ? b->page.block_height : vk_least(b->page.block_height, b->page.height);
  b->row_bytes = is_tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
  b->is_by_rows = !is_tiled && b->row_bytes * b->height > HUGE_STRIP;
  b->height = b->is_by_rows ? 1 : b->height;
  b->tile_bytes = b->row_bytes * b->height;
  b->interleaved = b->page.samples / sample_planes(tiff);
  if (b->width == 0 || b->tile_bytes == 0 ||
      b->row_bytes < (b->width * b->interleaved * b->page.bits + 7) / 8)
    return damaged(error);
  b->first = window.x / b->width;
  b->count = (window.x + (window.width - 1) * window.step_x) / b->width + 1 - b->first;
  b->tiles = calloc(b->count, b->tile_bytes);
  b->unpacked = b->page.bits % 8 ? calloc(b->width * b->interleaved, sizeof(uint16_t)) : NULL;
  return (b->tiles && (b->unpacked || b->page.bits % 8 == 0)) || vk_fail_host_memory(error);
}

// Most codecs cannot skip rows within a strip.
static bool decode_rows(TIFF *tiff, band *b, uint32_t y, uint16_t plane, vk_error *error) {
  uint32_t top = y - y % b->page.block_height;
  for (b->end = b->end > top ? b->end : top; b->end <= y; b->end++) {
    if (TIFFReadScanline(tiff, b->tiles, (uint32_t)b->end, plane) < 0)
      return damaged(error);
    if (!vk_keep_going(error))
      return false;
  }
  return true;
}

static bool decode_band(TIFF *tiff, band *b, uint32_t y, vk_error *error) {
  uint16_t plane = b->interleaved == 1 ? b->sample : 0;
  if (b->is_by_rows)
    return decode_rows(tiff, b, y, plane, error);
  b->end = y - y % b->height + b->height;
  for (size_t i = 0; i < b->count; i++) {
    char *to = b->tiles + i * b->tile_bytes;
    uint32_t x = (uint32_t)((b->first + i) * b->width);
    tmsize_t size = (tmsize_t)b->tile_bytes;
    size = TIFFIsTiled(tiff)
               ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), to, size)
               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), to, size);
    if (size < 0)
      return damaged(error);
  }
  return true;
}

static bool put_row(const band *b, size_t row, vk_window window, vk_sink *sink, vk_error *error) {
  size_t size = vk_sample_size(b->page.coding), stride = size * b->interleaved;
  for (size_t done = 0, count; done < window.width; done += count) {
    size_t x = window.x + done * window.step_x, within = x % b->width;
    char *samples = b->tiles + (x / b->width - b->first) * b->tile_bytes + row * b->row_bytes;
    if (b->unpacked) {
      vk_samples_unpack(b->unpacked, samples, b->width * b->interleaved, b->page.bits);
      samples = b->unpacked;
    }
    if (b->page.has_loose_predictor) // in place, since each row of a tile comes by once
      vk_samples_accumulate(samples, b->width * b->interleaved, b->interleaved, b->page.bits);
    samples += within * stride + b->sample % b->interleaved * size;
    count = vk_least(window.width - done, (b->width - within - 1) / window.step_x + 1);
    if (!vk_sink_put(sink, b->page.coding, samples, count, stride * window.step_x, error))
      return false;
  }
  return true;
}

static bool decode_page(TIFF *tiff, const vk_part *part, vk_sink *sink, vk_error *error) {
  const vk_tiff_plane *plane = part->source;
  band b = {.sample = plane->sample};
  if (!TIFFSetSubDirectory(tiff, plane->offset))
    return damaged(error);
  if (!vk_tiff_describe(tiff, &b.page, error))
    return false;
  if (b.page.coding.dtype == VK_U16 && part->dtype == VK_I16)
    b.page.coding = (vk_coding){VK_I16, VK_BIASED};
  vk_window window = part->window;
  bool ok = vk_part_check(part, b.page.coding.dtype, b.page.width, b.page.height, error) &&
            (b.sample < b.page.samples || damaged(error)) && plan_band(tiff, &b, window, error);
  for (size_t row = part->first_row; ok && row < part->first_row + part->rows; row++) {
    size_t y = window.y + row * window.step_y;
    ok = (y < b.end || decode_band(tiff, &b, (uint32_t)y, error)) &&
         put_row(&b, y % b.height, window, sink, error);
  }
  free(b.tiles);
  free(b.unpacked);
  return ok;
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  TIFF *tiff = open_as(part->path, "rmh", error); // "h" leaves the first page unread
  bool ok = tiff && decode_page(tiff, part, sink, error);
  vk_tiff_close(tiff);
  return ok;
}

bool vk_tiff_queue(vk_loader *loader, const char *path, vk_tiff_plane plane, vk_error *error) {
  size_t least_rows = (size_t)plane.block_height * BLOCKS_A_PART / loader->window.step_y;
  return vk_loader_add(loader, (vk_job){decode, path, &plane, sizeof plane, 1, least_rows}, error);
}
