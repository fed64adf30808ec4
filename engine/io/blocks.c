#include "io/blocks.h"

#include "io/pipeline.h"

#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 20, LEVEL = 1, LEADING = 3 }; // numbers before the packed sizes

typedef struct {
  vk_output *output;
  const vk_array *array;
  uint64_t *table;
} writer;

static bool take(void *context, vk_block *block, vk_error *error) {
  const vk_array *array = ((const writer *)context)->array;
  size_t start = block->number * BLOCK_BYTES;
  return vk_block_take(block, array, start, vk_least(array->memory->bytes - start, BLOCK_BYTES),
                       error);
}

static bool work(void *context, vk_block *block, vk_error *error) {
  return vk_block_deflate(block, LEVEL, error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  w->table[LEADING + block->number] = block->in.size;
  return vk_output_write(w->output, block->in.data, block->in.size, error);
}

bool vk_blocks_save(vk_output *output, const vk_array *array, vk_error *error) {
  size_t size = array->memory->bytes, count = vk_pieces_in(size, BLOCK_BYTES);
  size_t table_at = (size_t)lseek(output->fd, 0, SEEK_CUR);
  size_t table_size = (LEADING + count) * sizeof(uint64_t);
  writer w = {output, array, calloc(1, table_size)};
  if (!w.table)
    return vk_fail_host_memory(error);
  w.table[0] = count, w.table[1] = BLOCK_BYTES, w.table[2] = size % BLOCK_BYTES;
  bool ok =
      vk_output_write(output, w.table, table_size, error) &&
      vk_pipeline_run((vk_pipeline){take, work, put, &w, count, size, "writing MiB"}, error) &&
      vk_output_write_at(output, table_at, w.table, table_size, error);
  free(w.table);
  return ok;
}
