#include "io/saver.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "io/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORKERS = 8, PIECE_BYTES = 1 << 21 };

struct vk_saver {
  vk_array array;
  pthread_t threads[MOST_WORKERS];
  size_t workers, count;
  atomic_size_t next;
  atomic_bool has_failed;
  vk_error error; // the first
  vk_stretch stretches[];
};

static bool cannot_write(const vk_stretch *stretch, vk_error *error) {
  return vk_fail(error, "cannot write %s: %s", stretch->path, strerror(errno));
}

static bool fill_file(const vk_saver *saver, const vk_stretch *stretch, int fd, char *piece,
                      vk_error *error) {
  const vk_memory *memory = saver->array.memory;
  const char *from = (const char *)memory->address + stretch->offset;
  for (size_t done = 0, size; done < stretch->size && !saver->has_failed; done += size) {
    size = vk_least(stretch->size - done, PIECE_BYTES);
    if (!vk_keep_going(error) ||
        !memory->device->ops->transfer(memory->device, piece, from + done, size, error))
      return false;
    if (!vk_write_fully(fd, piece, size))
      return cannot_write(stretch, error);
  }
  return true;
}

static bool save(const vk_saver *saver, const vk_stretch *stretch, char *piece, vk_error *error) {
  int fd = open(stretch->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0)
    return cannot_write(stretch, error);
  bool is_filled = fill_file(saver, stretch, fd, piece, error);
  bool is_closed = close(fd) == 0;
  return is_filled && (is_closed || cannot_write(stretch, error));
}

static void *work(void *argument) {
  vk_saver *saver = argument;
  vk_error error;
  char *piece = malloc(PIECE_BYTES);
  bool ok = piece || vk_fail_host_memory(&error);
  for (size_t i; ok && !saver->has_failed && (i = saver->next++) < saver->count;)
    ok = save(saver, &saver->stretches[i], piece, &error);
  if (!ok && !atomic_exchange(&saver->has_failed, true))
    saver->error = error;
  free(piece);
  return NULL;
}

vk_saver *vk_saver_start(const vk_array *array, const vk_stretch *stretches, size_t count,
                         vk_error *error) {
  vk_device *device = array->memory->device;
  for (size_t i = 0; i < count; i++)
    if (!vk_array_holds(array, stretches[i].offset, stretches[i].size, error))
      return NULL;
  if (!device->ops->sync(device, error))
    return NULL;
  vk_saver *saver = calloc(1, sizeof *saver + count * sizeof *stretches);
  if (!saver) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  saver->array = vk_array_share(array);
  saver->count = count;
  memcpy(saver->stretches, stretches, count * sizeof *stretches);
  size_t wanted = vk_least(vk_least((size_t)omp_get_max_threads(), MOST_WORKERS), count);
  while (saver->workers < wanted &&
         pthread_create(&saver->threads[saver->workers], NULL, work, saver) == 0)
    saver->workers++;
  if (saver->workers == 0)
    work(saver);
  return saver;
}

bool vk_saver_finish(vk_saver *saver, vk_error *error) {
  for (size_t i = 0; i < saver->workers; i++)
    pthread_join(saver->threads[i], NULL);
  bool ok = !saver->has_failed;
  *error = saver->error;
  vk_array_free(&saver->array);
  free(saver);
  return ok;
}

void vk_saver_abandon(vk_saver *saver) {
  vk_error ignored;
  saver->has_failed = true;
  vk_saver_finish(saver, &ignored);
}
