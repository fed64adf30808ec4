#include "io/transfer.h"

#include "base/interrupt.h"

#include <stdlib.h>

static long long mebibytes(size_t bytes) {
  return (long long)(bytes >> 20);
}

bool vk_loader_open(vk_loader *loader, vk_array *array, vk_window window, vk_error *error) {
  size_t bytes = array->memory->bytes;
  *loader = (vk_loader){.array = array,
                        .window = window,
                        .piece = malloc(vk_least(bytes, VK_PIECE)),
                        .progress = vk_progress_start("reading MiB", mebibytes(bytes))};
  return loader->piece || vk_fail_host_memory(error);
}

void vk_loader_close(vk_loader *loader) {
  vk_progress_finish(&loader->progress);
  free(loader->piece);
  loader->piece = NULL;
}

bool vk_loader_check(const vk_loader *loader, vk_dtype dtype, size_t width, size_t height,
                     vk_error *error) {
  vk_window window = loader->window;
  return (dtype == loader->array->dtype && window.x + window.width <= width &&
          window.y + window.height <= height) ||
         vk_fail(error, "it changed while it was being read");
}

static size_t room_left(const vk_loader *loader) {
  return vk_least(loader->array->memory->bytes - loader->sent, VK_PIECE) - loader->held;
}

void *vk_loader_room(vk_loader *loader, size_t *count) {
  *count = vk_least(*count, room_left(loader) / vk_dtypes[loader->array->dtype].size);
  return loader->piece + loader->held;
}

bool vk_loader_advance(vk_loader *loader, size_t count, vk_error *error) {
  if (count == 0)
    return vk_fail(error, "it gives more voxels than its header said");
  loader->held += count * vk_dtypes[loader->array->dtype].size;
  if (room_left(loader) == 0) {
    if (!vk_array_write(loader->array, loader->sent, loader->piece, loader->held, error))
      return false;
    loader->sent += loader->held;
    loader->held = 0;
    vk_progress_update(&loader->progress, mebibytes(loader->sent));
  }
  return vk_keep_going(error);
}

bool vk_loader_put(vk_loader *loader, vk_coding coding, const void *samples, size_t count,
                   size_t stride, vk_error *error) {
  for (size_t done = 0, step; done < count; done += step) {
    step = count - done;
    void *room = vk_loader_room(loader, &step);
    vk_samples_convert(coding, room, (const char *)samples + done * stride, step, stride);
    if (!vk_loader_advance(loader, step, error))
      return false;
  }
  return true;
}

vk_unloader vk_unloader_open(const vk_array *array) {
  return (vk_unloader){.array = array,
                       .progress =
                           vk_progress_start("writing MiB", mebibytes(array->memory->bytes))};
}

void vk_unloader_close(vk_unloader *unloader) {
  vk_progress_finish(&unloader->progress);
  free(unloader->piece);
  unloader->piece = NULL;
}

void *vk_unloader_take(vk_unloader *unloader, size_t bytes, vk_error *error) {
  if (bytes > unloader->capacity) {
    free(unloader->piece);
    unloader->piece = malloc(bytes);
    unloader->capacity = bytes;
  }
  vk_progress_update(&unloader->progress, mebibytes(unloader->taken));
  bool ok = (unloader->piece || vk_fail_host_memory(error)) && vk_keep_going(error) &&
            vk_array_read(unloader->array, unloader->taken, unloader->piece, bytes, error);
  unloader->taken += bytes;
  return ok ? unloader->piece : NULL;
}
