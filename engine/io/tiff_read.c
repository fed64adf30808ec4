#include "base/interrupt.h"
#include "io/tiff.h"
#include "io/tiff_messages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

static bool damaged(vk_error *error) {
  return vk_fail(error, "it is cut short or damaged (%s)",
                 vk_tiff_lost_tag() ? "a tag lies beyond its end" : vk_tiff_complaint());
}

vk_tiff *vk_tiff_open(const char *path, vk_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  char order[2];
  if (fd < 0) {
    vk_error_set(error, VK_FAILED, "%s", strerror(errno));
    return NULL;
  }
  bool is_tiff =
      pread(fd, order, 2, 0) == 2 && order[0] == order[1] && (order[0] == 'I' || order[0] == 'M');
  vk_tiff_listen();
  // Not mapped, because a file that shrinks or a lost server would then end the process.
  TIFF *tiff = is_tiff ? TIFFFdOpen(fd, "TIFF", "rm") : NULL;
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

bool vk_tiff_describe(vk_tiff *tiff, vk_tiff_page *page, vk_error *error) {
  uint16_t colours = short_tag(tiff, TIFFTAG_PHOTOMETRIC);
  *page = (vk_tiff_page){
      .offset = TIFFCurrentDirOffset(tiff),
      .width = long_tag(tiff, TIFFTAG_IMAGEWIDTH),
      .height = long_tag(tiff, TIFFTAG_IMAGELENGTH),
      .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
      .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
      .is_thumbnail = long_tag(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK),
      .is_rgb = colours == PHOTOMETRIC_RGB || colours == PHOTOMETRIC_YCBCR,
      .is_big_endian = TIFFIsBigEndian(tiff),
      .resolution_unit = short_tag(tiff, TIFFTAG_RESOLUTIONUNIT),
  };
  TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &page->resolution[0]);
  TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &page->resolution[1]);
  TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &page->description);
  if (short_tag(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE && !TIFFIsTiled(tiff) &&
      page->bits % 8 == 0 && sample_planes(tiff) == 1)
    page->data_offset = TIFFGetStrileOffset(tiff, 0);
  return find_coding(tiff, page->bits, &page->coding, error) && check_codec(tiff, error) &&
         check_extent(tiff, page, error);
}

// The decoded tiles that the window crosses at one height. A strip is a tile as wide as the page.
typedef struct {
  vk_tiff_page page;
  uint16_t sample;
  size_t width, height;         // of a tile
  size_t row_bytes, tile_bytes; // as decoded
  size_t interleaved;           // samples that a tile has of each pixel
  size_t first, count;          // which tiles, from the left
  char *tiles, *unpacked;
} band;

static bool plan_band(TIFF *tiff, band *b, vk_window window, vk_error *error) {
  bool is_tiled = TIFFIsTiled(tiff);
  b->width = is_tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH) : b->page.width;
  b->height = is_tiled ? long_tag(tiff, TIFFTAG_TILELENGTH)
                       : vk_least(long_tag(tiff, TIFFTAG_ROWSPERSTRIP), b->page.height);
  b->row_bytes = is_tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
  b->tile_bytes = b->row_bytes * b->height;
  b->interleaved = b->page.samples / sample_planes(tiff);
  if (b->width == 0 || b->tile_bytes == 0 ||
      b->row_bytes < (b->width * b->interleaved * b->page.bits + 7) / 8)
    return damaged(error);
  b->first = window.x / b->width;
  b->count = (window.x + window.width - 1) / b->width + 1 - b->first;
  b->tiles = calloc(b->count, b->tile_bytes);
  b->unpacked = b->page.bits % 8 ? calloc(b->width * b->interleaved, sizeof(uint16_t)) : NULL;
  return (b->tiles && (b->unpacked || b->page.bits % 8 == 0)) || vk_fail_host_memory(error);
}

static bool decode_band(TIFF *tiff, const band *b, uint32_t y, vk_error *error) {
  uint16_t plane = b->interleaved == 1 ? b->sample : 0;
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

static bool put_row(const band *b, size_t row, vk_loader *loader, vk_error *error) {
  size_t size = vk_sample_size(b->page.coding), stride = size * b->interleaved;
  size_t x = loader->window.x, end = x + loader->window.width;
  for (size_t i = 0; i < b->count; i++) {
    const char *samples = b->tiles + i * b->tile_bytes + row * b->row_bytes;
    if (b->unpacked) {
      vk_samples_unpack(b->unpacked, samples, b->width * b->interleaved, b->page.bits);
      samples = b->unpacked;
    }
    samples += x % b->width * stride + b->sample % b->interleaved * size;
    size_t count = vk_least(end - x, b->width - x % b->width);
    if (!vk_loader_put(loader, b->page.coding, samples, count, stride, error))
      return false;
    x += count;
  }
  return true;
}

bool vk_tiff_load(vk_tiff *tiff, uint64_t offset, uint16_t sample, vk_loader *loader,
                  vk_error *error) {
  vk_tiff_listen();
  band b = {.sample = sample};
  if (TIFFCurrentDirOffset(tiff) != offset && !TIFFSetSubDirectory(tiff, offset))
    return damaged(error);
  if (!vk_tiff_describe(tiff, &b.page, error))
    return false;
  if (b.page.coding.dtype == VK_U16 && loader->array->dtype == VK_I16)
    b.page.coding = (vk_coding){VK_I16, VK_BIASED};
  vk_window window = loader->window;
  bool ok = vk_loader_check(loader, b.page.coding.dtype, b.page.width, b.page.height, error) &&
            (sample < b.page.samples || damaged(error)) && plan_band(tiff, &b, window, error);
  for (size_t y = window.y; ok && y < window.y + window.height; y++)
    ok = ((y > window.y && y % b.height > 0) || decode_band(tiff, &b, (uint32_t)y, error)) &&
         put_row(&b, y % b.height, loader, error);
  free(b.tiles);
  free(b.unpacked);
  return ok;
}
