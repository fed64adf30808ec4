// One file of an array: a chunk, or a shard whose chunks are encoded on the cores that it is given.
#include "modules/zarr/zarr.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const vk_zarr_file *file;
  vk_output *output;
  size_t element_size, written;
  char *elements;
  vk_text index;
} writer;

static bool is_zero(const vk_text *bytes) {
  return bytes->data[0] == 0 && memcmp(bytes->data, bytes->data + 1, bytes->size - 1) == 0;
}

static void cut_chunk(const writer *w, size_t number, char *chunk) {
  const vk_zarr_file *f = w->file;
  size_t from[3], held[3];
  for (int k = 0; k < 3; number /= f->shard[k++]) {
    from[k] = vk_least(number % f->shard[k] * f->chunk[k], f->size[k]);
    held[k] = vk_least(f->size[k] - from[k], f->chunk[k]);
  }
  for (size_t z = 0; z < held[2]; z++)
    for (size_t y = 0; y < held[1]; y++) {
      size_t first = ((from[2] + z) * f->size[1] + from[1] + y) * f->size[0] + from[0];
      memcpy(chunk + (z * f->chunk[1] + y) * f->chunk[0] * w->element_size,
             w->elements + first * w->element_size, held[0] * w->element_size);
    }
}

static bool encode(void *context, vk_block *block, vk_error *error) {
  const writer *w = context;
  const vk_zarr_file *f = w->file;
  size_t bytes = f->chunk[0] * f->chunk[1] * f->chunk[2] * w->element_size;
  char *chunk = vk_text_extend(&block->in, bytes);
  if (!chunk)
    return vk_fail_host_memory(error);
  cut_chunk(w, block->number, memset(chunk, 0, bytes));
  if (f->is_sharded && is_zero(&block->in))
    block->in.size = 0;
  return block->in.size == 0 || vk_zarr_encode(f->codec, w->element_size, block, error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  writer *w = context;
  vk_zarr_entry entry = {w->written, block->in.size}, left_out = {UINT64_MAX, UINT64_MAX};
  vk_text_add(&w->index, entry.size > 0 ? &entry : &left_out, sizeof entry);
  w->written += entry.size;
  return vk_output_write(w->output, block->in.data, entry.size, error);
}

static bool put_index(writer *w, vk_error *error) {
  vk_zarr_add_checksum(&w->index);
  return vk_text_check(&w->index, error) &&
         vk_output_write(w->output, w->index.data, w->index.size, error);
}

bool vk_zarr_save(vk_output *output, const vk_array *array, const void *file, vk_error *error) {
  const vk_zarr_file *f = file;
  size_t bytes = array->memory->bytes, chunks = f->shard[0] * f->shard[1] * f->shard[2];
  if (array->length != f->size[0] * f->size[1] * f->size[2])
    return vk_fail(error, "cannot write %s: its voxels are not of the stated size", output->path);
  writer w = {f, output, vk_dtypes[array->dtype].size, .elements = malloc(bytes)};
  bool ok = (w.elements || vk_fail_host_memory(error)) &&
            vk_array_read(array, 0, w.elements, bytes, error) &&
            vk_pipeline_run((vk_pipeline){NULL, encode, put, &w, chunks, bytes}, error) &&
            (!f->is_sharded || put_index(&w, error));
  free(w.elements);
  vk_text_free(&w.index);
  return ok;
}
