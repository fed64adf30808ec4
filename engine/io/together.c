#include "io/together.h"

#include "io/pipeline.h"

#include <string.h>

typedef struct {
  vk_file_saver *save;
  const vk_small_file *files;
} batch;

static bool save_file(vk_file_saver *save, vk_small_file file, vk_error *error) {
  vk_output output;
  bool ok = vk_output_open(&output, file.path, error) &&
            save(&output, file.array, file.layout, error) && vk_output_commit(&output, error);
  vk_output_abandon(&output);
  return ok;
}

static bool take(void *context, vk_block *block, vk_error *error) {
  const vk_array *array = ((const batch *)context)->files[block->number].array;
  return vk_block_take(block, array, 0, array->memory->bytes, error);
}

static bool read_copy(void *copy, size_t offset, void *to, size_t bytes, vk_error *error) {
  memcpy(to, (const char *)copy + offset, bytes);
  return true;
}

// Only the caller's thread may use the device, so the format is given the host's copy as an array.
static bool work(void *context, vk_block *block, vk_error *error) {
  const batch *b = context;
  vk_small_file file = b->files[block->number];
  vk_memory memory = {.address = block->in.data, .bytes = block->in.size, .read = read_copy};
  vk_array copy = {&memory, file.array->dtype, file.array->length};
  file.array = &copy;
  return save_file(b->save, file, error);
}

bool vk_save_together(vk_file_saver *save, const vk_small_file *files, size_t count,
                      vk_error *error) {
  if (count == 1) // it may be too large to copy
    return save_file(save, files[0], error);
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += files[i].array->memory->bytes;
  batch b = {save, files};
  return vk_pipeline_run((vk_pipeline){take, work, NULL, &b, count, bytes, "writing MiB"}, error);
}
