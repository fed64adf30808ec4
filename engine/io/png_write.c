// libpng would filter and compress on one core. Here bands of rows are deflated apart, each to the
// end of a byte, and together they are the image's one zlib stream.
#include "io/pipeline.h"
#include "io/png_file.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { BAND_BYTES = 1 << 18 };
enum { NONE, SUB, UP, AVERAGE, PAETH, FILTERS };
enum { GREY = 0, RGB = 2 };

typedef struct {
  vk_output *output;
  const vk_array *array;
  size_t height, pixel_bytes, row_bytes, band_rows;
  vk_text last_row;  // that was taken, or zeros
  uint32_t checksum; // Adler-32 of what was put
} writer;

static bool write_chunk(vk_output *output, const char type[4], const void *bytes, size_t size,
                        vk_error *error) {
  uint32_t head[2] = {htonl((uint32_t)size)};
  memcpy(&head[1], type, 4);
  uint32_t checksum = htonl((uint32_t)crc32_z(crc32(0, (const Bytef *)type, 4), bytes, size));
  return vk_output_write(output, head, sizeof head, error) &&
         vk_output_write(output, bytes, size, error) &&
         vk_output_write(output, &checksum, sizeof checksum, error);
}

// A band comes with the row above it.
static bool take(void *context, vk_block *block, vk_error *error) {
  writer *w = context;
  size_t y = block->number * w->band_rows, rows = vk_least(w->band_rows, w->height - y);
  vk_text_add(&block->in, w->last_row.data, w->row_bytes);
  if (!vk_block_take(block, w->array, y * w->row_bytes, rows * w->row_bytes, error))
    return false;
  memcpy(w->last_row.data, block->in.data + rows * w->row_bytes, w->row_bytes);
  return true;
}

static int paeth(int left, int above, int corner) {
  int to_left = abs(above - corner), to_above = abs(left - corner);
  int to_corner = abs(left + above - 2 * corner);
  return to_left <= to_above && to_left <= to_corner ? left
         : to_above <= to_corner                     ? above
                                                     : corner;
}

static int predict(int filter, int left, int above, int corner) {
  return filter == SUB       ? left
         : filter == UP      ? above
         : filter == AVERAGE ? (left + above) / 2
         : filter == PAETH   ? paeth(left, above, corner)
                             : 0;
}

// Returns the sum of the differences' sizes, by which the standard suggests choosing a filter.
static size_t apply_filter(const writer *w, int filter, const uint8_t *row, int8_t *restrict to) {
  size_t count = w->row_bytes, pixel = w->pixel_bytes, cost = 0;
  const uint8_t *above = row - count;
  *to++ = (int8_t)filter;
  for (size_t i = 0; i < pixel; i++)
    to[i] = (int8_t)(row[i] - predict(filter, 0, above[i], 0));
  for (size_t i = pixel; i < count; i++)
    to[i] = (int8_t)(row[i] - predict(filter, row[i - pixel], above[i], above[i - pixel]));
  for (size_t i = 0; i < count; i++)
    cost += (size_t)abs(to[i]);
  return cost;
}

static void filter_row(const writer *w, const uint8_t *row, int8_t *to) {
  int best = NONE;
  size_t least = SIZE_MAX;
  for (int filter = NONE; filter < FILTERS; filter++) {
    size_t cost = apply_filter(w, filter, row, to);
    if (cost < least)
      best = filter, least = cost;
  }
  apply_filter(w, best, row, to);
}

static bool filter_band(const writer *w, vk_block *block) {
  uint16_t *wide = (uint16_t *)block->in.data;
  for (size_t i = 0, count = block->in.size / 2; w->array->dtype == VK_U16 && i < count; i++)
    wide[i] = htons(wide[i]);
  for (size_t at = w->row_bytes; at < block->in.size; at += w->row_bytes) {
    char *to = vk_text_extend(&block->out, 1 + w->row_bytes);
    if (!to)
      return false;
    filter_row(w, (const uint8_t *)block->in.data + at, (int8_t *)to);
  }
  vk_block_swap(block);
  return true;
}

// With zlib, as libpng sets it: ISA-L's pictures are much larger, and libdeflate cannot leave a
// stream open.
static bool deflate_band(vk_block *block) {
  enum { MEMORY_LEVEL = 8, FLUSH_BYTES = 16 };
  z_stream stream = {.next_in = (const Bytef *)block->in.data, .avail_in = (uInt)block->in.size};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                   Z_FILTERED) != Z_OK)
    return false;
  stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_BYTES;
  stream.next_out = (Bytef *)vk_text_extend(&block->out, stream.avail_out);
  bool ok = stream.next_out && deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
  block->out.size -= ok ? stream.avail_out : 0;
  deflateEnd(&stream);
  return ok;
}

static bool work(void *context, vk_block *block, vk_error *error) {
  if (!filter_band(context, block))
    return vk_fail_host_memory(error);
  block->checksum = (uint32_t)adler32_z(1, (const Bytef *)block->in.data, block->in.size);
  if (block->number == 0)
    vk_text_add(&block->out, "\x78\x9c", 2); // zlib's header
  return deflate_band(block) || vk_fail_host_memory(error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  writer *w = context;
  w->checksum = (uint32_t)adler32_combine(w->checksum, block->checksum, (z_off_t)block->in.size);
  if ((block->number + 1) * w->band_rows >= w->height) {
    vk_text_add(&block->out, "\3\0", 2); // an empty last block
    vk_text_add(&block->out, &(uint32_t){htonl(w->checksum)}, sizeof(uint32_t));
  }
  return vk_text_check(&block->out, error) &&
         write_chunk(w->output, "IDAT", block->out.data, block->out.size, error);
}

static bool write_head(const writer *w, uint32_t width, vk_error *error) {
  size_t size = vk_dtypes[w->array->dtype].size;
  struct __attribute__((packed)) {
    uint32_t width, height;
    uint8_t bits, colours, compression, filtering, interlacing;
  } header = {htonl(width), htonl((uint32_t)w->height), (uint8_t)(8 * size),
              w->pixel_bytes == size ? GREY : RGB};
  return vk_output_write(w->output, "\x89PNG\r\n\x1a\n", 8, error) &&
         write_chunk(w->output, "IHDR", &header, sizeof header, error);
}

bool vk_png_save(vk_output *output, const vk_array *array, uint32_t width, uint32_t height,
                 vk_error *error) {
  size_t bytes = array->memory->bytes, row_bytes = bytes / height;
  if (row_bytes > INT32_MAX / 2) // a band must fit one chunk
    return vk_fail(error, "cannot write %s: its rows must be shorter than 1 GiB", output->path);
  writer w = {
      output,       array, height, row_bytes / width, row_bytes, vk_rows_in(BAND_BYTES, row_bytes),
      .checksum = 1};
  if (!vk_text_extend(&w.last_row, row_bytes))
    return vk_fail_host_memory(error);
  memset(w.last_row.data, 0, row_bytes);
  size_t bands = vk_pieces_in(height, w.band_rows);
  bool ok =
      write_head(&w, width, error) &&
      vk_pipeline_run((vk_pipeline){take, work, put, &w, bands, bytes, "writing MiB"}, error) &&
      write_chunk(output, "IEND", "", 0, error);
  vk_text_free(&w.last_row);
  return ok;
}
