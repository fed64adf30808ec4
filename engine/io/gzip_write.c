#include "io/gzip.h"
#include "io/pipeline.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

// Blocks are compressed apart. A span is one, or several where the index would overflow.
enum { BLOCK_BYTES = 1 << 19, SAMPLE_BYTES = BLOCK_BYTES / 8 };
enum { ROOM = BLOCK_BYTES + 4096 }; // noise is stored, with 5 bytes more for each 64 KiB
enum { QUICK = 2, THOROUGH = 3, SCRATCH = ISAL_DEF_LVL3_DEFAULT }; // ISA-L's levels and memory

typedef struct {
  vk_output *output;
  vk_span prefix; // a header, far shorter than a block
  const vk_array *array;
  vk_gzip_span done;
  vk_gzip_index index;
} writer;

static bool take(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  size_t start = block->number * BLOCK_BYTES, end = vk_least(start + BLOCK_BYTES, w->index.size);
  if (start == 0) {
    vk_text_add(&block->in, w->prefix.start, w->prefix.size);
    start = w->prefix.size;
  }
  return vk_block_take(block, w->array, start - w->prefix.size, end - start, error);
}

// Returns how many bytes it has made, or 0. They end at a byte, in a block that is not the last.
static size_t pack(int level, char *from, size_t size, char *to, char *scratch) {
  struct isal_zstream stream = {0}; // it reads a field that its init leaves alone
  isal_deflate_stateless_init(&stream);
  stream.level = (uint32_t)level;
  stream.level_buf = (uint8_t *)scratch, stream.level_buf_size = SCRATCH;
  stream.next_in = (uint8_t *)from, stream.avail_in = (uint32_t)size;
  stream.next_out = (uint8_t *)to, stream.avail_out = ROOM;
  stream.flush = FULL_FLUSH;
  return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

// The quick level matches zlib's size on scans and masks, but can miss most of the gain where noisy
// rows repeat, as in an enlarged scan. It then still finds some, and a sample shows the rest.
static bool may_shrink_more(const vk_text *in, size_t packed, char *to, char *scratch) {
  double ratio = (double)packed / (double)in->size;
  if (ratio > 0.75 || ratio < 0.02 || in->size < SAMPLE_BYTES)
    return false;
  return (double)pack(THOROUGH, in->data, SAMPLE_BYTES, to, scratch) < 0.8 * ratio * SAMPLE_BYTES;
}

static bool work(void *context, vk_block *block, vk_error *error) {
  const vk_text *in = &block->in;
  char *out = vk_text_extend(&block->out, 2 * ROOM + SCRATCH);
  if (!out)
    return vk_fail_host_memory(error);
  char *other = out + ROOM, *scratch = other + ROOM;
  size_t size = pack(QUICK, in->data, in->size, out, scratch);
  if (may_shrink_more(in, size, other, scratch)) {
    size_t smaller = pack(THOROUGH, in->data, in->size, other, scratch);
    if (smaller < size)
      memcpy(out, other, size = smaller);
  }
  block->out.size = size;
  block->checksum = crc32_gzip_refl(0, (const uint8_t *)in->data, in->size);
  return size > 0 || vk_fail(error, "ISA-L failed to compress a block");
}

static bool put(void *context, vk_block *block, vk_error *error) {
  writer *w = context;
  w->done.end += block->out.size;
  w->done.checksum =
      (uint32_t)crc32_combine(w->done.checksum, block->checksum, (z_off_t)block->in.size);
  w->index.spans[block->number * BLOCK_BYTES / w->index.span_bytes] = w->done;
  return vk_output_write(w->output, block->out.data, block->out.size, error);
}

bool vk_gzip_save(vk_output *output, vk_span prefix, const vk_array *array, vk_error *error) {
  size_t size = prefix.size + array->memory->bytes, blocks = vk_pieces_in(size, BLOCK_BYTES);
  if (size == 0 || prefix.size >= BLOCK_BYTES)
    return vk_fail(error, "cannot compress %s: it is empty, or its header too long", output->path);
  writer w = {output, prefix, array};
  w.index.size = size;
  w.index.span_bytes = vk_pieces_in(blocks, VK_GZIP_MOST_SPANS) * BLOCK_BYTES;
  vk_gzip_head head = vk_gzip_head_of(&w.index);
  size_t index_at = (size_t)lseek(output->fd, 0, SEEK_CUR) + sizeof head;
  if (!vk_output_write(output, &head, sizeof head, error) ||
      !vk_output_write(output, &w.index, head.index_size, error) ||
      !vk_pipeline_run((vk_pipeline){take, work, put, &w, blocks, size, "writing MiB"}, error))
    return false;
  vk_gzip_tail tail = vk_gzip_tail_of(&w.index);
  w.index.checksum = vk_gzip_index_checksum(&w.index);
  return vk_output_write(output, &tail, sizeof tail, error) &&
         vk_output_write_at(output, index_at, &w.index, head.index_size, error);
}
