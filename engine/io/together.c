#include "io/together.h"

#include "io/pipeline.h"

typedef struct {
  vk_file_saver *save;
  const vk_small_file *files;
} batch;

static bool read_from_device(void *context, size_t offset, void *to, size_t bytes,
                             vk_error *error) {
  const vk_memory *memory = context;
  return memory->device->ops->transfer(memory->device, to, (const char *)memory->address + offset,
                                       bytes, error);
}

// The format is given an array that may be read on this thread.
static bool work(void *context, vk_block *block, vk_error *error) {
  const batch *b = context;
  vk_small_file file = b->files[block->number];
  vk_memory *own = file.array->memory;
  vk_memory memory = {.address = own, .bytes = own->bytes, .read = read_from_device};
  vk_array array = {&memory, file.array->dtype, file.array->length};
  vk_output output;
  bool ok = vk_output_open(&output, file.path, error) &&
            b->save(&output, &array, file.layout, error) && vk_output_commit(&output, error);
  vk_output_abandon(&output);
  return ok;
}

bool vk_save_together(vk_file_saver *save, const vk_small_file *files, size_t count,
                      vk_error *error) {
  vk_device *device = count > 0 ? files[0].array->memory->device : NULL;
  vk_pipeline pipeline = {.work = work, .context = &(batch){save, files}, .count = count};
  return !device || (device->ops->sync(device, error) && vk_pipeline_run(pipeline, error));
}
