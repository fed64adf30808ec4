#include "base/interrupt.h"
#include "io/gzip.h"
#include "io/pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER = 1 << 17 };

struct vk_gzip_reader {
  int fd;
  size_t start; // of the first span, in the file
  bool in_span;
  size_t span, position, fetched; // the last two are in the data and in the file
  struct inflate_state state;
  vk_gzip_index index;
  uint8_t encoded[BUFFER], skipped[BUFFER];
};

static bool has_changed(vk_error *error) {
  return vk_fail(error, "it changed while it was being read");
}

static bool damaged(vk_error *error) {
  return vk_fail(error, "its compressed data is damaged");
}

vk_gzip_reader *vk_gzip_open(const char *path, size_t offset, vk_error *error) {
  vk_gzip_reader *r = malloc(sizeof *r);
  bool ok =
      (r || vk_fail_host_memory(error)) &&
      (vk_gzip_find_index(path, offset, &r->index) || has_changed(error)) &&
      ((r->fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0 || vk_fail(error, "%s", strerror(errno)));
  if (!ok) {
    free(r);
    return NULL;
  }
  r->start = offset + sizeof(vk_gzip_head) + vk_gzip_head_of(&r->index).index_size;
  r->in_span = false;
  return r;
}

void vk_gzip_close(vk_gzip_reader *r) {
  if (r)
    close(r->fd);
  free(r);
}

static void begin_span(vk_gzip_reader *r, size_t span) {
  vk_gzip_span before = span > 0 ? r->index.spans[span - 1] : (vk_gzip_span){0};
  r->in_span = true;
  r->span = span, r->position = span * r->index.span_bytes, r->fetched = r->start + before.end;
  isal_inflate_init(&r->state);
  r->state.crc_flag = ISAL_GZIP_NO_HDR;
  r->state.crc = before.checksum;
}

static size_t bytes_to_fetch(const vk_gzip_reader *r) {
  return r->start + r->index.spans[r->span].end - r->fetched;
}

static size_t bytes_to_decode(const vk_gzip_reader *r) {
  size_t first = r->span * r->index.span_bytes;
  return first + vk_least(r->index.span_bytes, r->index.size - first) - r->position;
}

// Decodes until the room is full or the span's input is used up. `avail_out` is the room left.
static bool decode(vk_gzip_reader *r, void *to, size_t room, vk_error *error) {
  struct inflate_state *state = &r->state;
  state->next_out = to, state->avail_out = (uint32_t)room;
  do {
    if (state->avail_in == 0 && bytes_to_fetch(r) > 0) {
      ssize_t got =
          pread(r->fd, r->encoded, vk_least(bytes_to_fetch(r), BUFFER), (off_t)r->fetched);
      if (got <= 0)
        return got < 0 ? vk_fail(error, "%s", strerror(errno)) : has_changed(error);
      state->next_in = r->encoded, state->avail_in = (uint32_t)got;
      r->fetched += (size_t)got;
    }
    if (isal_inflate(state) != ISAL_DECOMP_OK || state->bfinal)
      return damaged(error);
    if (!vk_keep_going(error))
      return false;
  } while (state->avail_out > 0 && bytes_to_fetch(r) > 0);
  r->position += room - state->avail_out;
  return true;
}

// Within the span. If `to` is NULL, the bytes are dropped.
static bool decode_exactly(vk_gzip_reader *r, char *to, size_t size, vk_error *error) {
  for (size_t done = 0, step; done < size; done += step) {
    step = vk_least(size - done, to ? VK_PIECE : BUFFER);
    if (!decode(r, to ? to + done : (char *)r->skipped, step, error))
      return false;
    if (r->state.avail_out > 0)
      return damaged(error);
  }
  return true;
}

static bool is_between_blocks(const struct inflate_state *state) {
  return (state->block_state == ISAL_BLOCK_NEW_HDR || state->block_state == ISAL_BLOCK_HDR) &&
         state->avail_in == 0 && state->read_in_length == 0 && state->tmp_in_size == 0;
}

bool vk_gzip_finish(vk_gzip_reader *r, vk_error *error) {
  if (!r->in_span)
    return true;
  r->in_span = false;
  if (!decode_exactly(r, NULL, bytes_to_decode(r), error) || !decode(r, r->skipped, 1, error))
    return false;
  bool has_no_more = r->state.avail_out == 1 && is_between_blocks(&r->state);
  return (has_no_more && r->state.crc == r->index.spans[r->span].checksum) || damaged(error);
}

bool vk_gzip_read(vk_gzip_reader *r, size_t position, void *to, size_t size, vk_error *error) {
  if (position + size > r->index.size)
    return has_changed(error);
  for (size_t done = 0, step; done < size; done += step) {
    size_t span = (position + done) / r->index.span_bytes;
    if (!r->in_span || span != r->span) {
      if (!vk_gzip_finish(r, error))
        return false;
      begin_span(r, span);
    }
    if (!decode_exactly(r, NULL, position + done - r->position, error))
      return false;
    step = vk_least(size - done, bytes_to_decode(r));
    if (!decode_exactly(r, (char *)to + done, step, error))
      return false;
  }
  return true;
}

typedef struct {
  vk_output *output;
  const char *path;
  size_t offset, size, block_bytes;
} unpacking;

// Spans can be large, so they pass through a small buffer and are written in any order.
static bool unpack_block(void *context, vk_block *block, vk_error *error) {
  const unpacking *u = context;
  size_t start = block->number * u->block_bytes;
  size_t end = start + vk_least(u->block_bytes, u->size - start);
  char *piece = vk_text_extend(&block->out, VK_PIECE);
  vk_gzip_reader *r = vk_gzip_open(u->path, u->offset, error);
  bool is_read = r && (piece || vk_fail_host_memory(error)), is_written = true;
  for (size_t at = start, size; is_read && is_written && at < end; at += size) {
    size = vk_least(end - at, VK_PIECE);
    is_read = vk_gzip_read(r, at, piece, size, error);
    is_written = !is_read || !u->output || vk_output_write_at(u->output, at, piece, size, error);
  }
  is_read = is_read && (!is_written || vk_gzip_finish(r, error));
  if (!is_read && error->cause != VK_INTERRUPTED)
    vk_error_prefix(error, "cannot read %s: ", u->path);
  vk_gzip_close(r);
  return is_read && is_written;
}

bool vk_gzip_unpack(vk_output *output, const char *path, size_t offset, const vk_gzip_index *index,
                    vk_error *error) {
  enum { BLOCK_BYTES = 1 << 22 }; // enough to hide the opening of the file
  unpacking u = {output, path, offset, index->size,
                 vk_rows_in(BLOCK_BYTES, index->span_bytes) * index->span_bytes};
  vk_pipeline pipeline = {.work = unpack_block,
                          .context = &u,
                          .count = vk_pieces_in(u.size, u.block_bytes),
                          .bytes = u.size,
                          .label = output ? "unpacking MiB" : "checking MiB",
                          .holds_little = true};
  return vk_pipeline_run(pipeline, error);
}
