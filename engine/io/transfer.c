#include "io/transfer.h"

#include "base/interrupt.h"

#include <stdlib.h>

vk_unloader vk_unloader_open(const vk_array *array) {
  return (vk_unloader){.array = array,
                       .progress =
                           vk_progress_start("writing MiB", vk_mebibytes(array->memory->bytes))};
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
  vk_progress_update(&unloader->progress, vk_mebibytes(unloader->taken));
  bool ok = (unloader->piece || vk_fail_host_memory(error)) && vk_keep_going(error) &&
            vk_array_read(unloader->array, unloader->taken, unloader->piece, bytes, error);
  unloader->taken += bytes;
  return ok ? unloader->piece : NULL;
}
