#include "io/raw.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { SCRATCH = 1 << 18 }; // bytes, for samples that need converting

// `count` samples along x, which may run on through many rows.
static bool load_run(const vk_raw *raw, vk_input *input, size_t position, size_t count,
                     char *scratch, vk_loader *loader, vk_error *error) {
  size_t stride = raw->stride[0], size = vk_sample_size(raw->coding);
  bool ok = true;
  for (size_t done = 0, step; ok && done < count; done += step, position += step * stride) {
    if (vk_samples_are_elements(raw->coding, stride)) {
      step = count - done;
      void *room = vk_loader_room(loader, &step);
      ok = vk_input_read(input, position, room, step * size, error) &&
           vk_loader_advance(loader, step, error);
    } else {
      step = vk_least(count - done, vk_rows_in(SCRATCH, stride));
      ok = vk_input_read(input, position, scratch, (step - 1) * stride + size, error) &&
           vk_loader_put(loader, raw->coding, scratch, step, stride, error);
    }
  }
  return ok;
}

static bool load_runs(const vk_raw *raw, vk_input *input, size_t planes, char *scratch,
                      vk_loader *loader, vk_error *error) {
  const size_t *stride = raw->stride;
  vk_window window = loader->window;
  size_t run = window.width, rows = window.height;
  if (run * stride[0] == stride[1])
    run *= rows, rows = 1;
  if (rows == 1 && run * stride[0] == stride[2])
    run *= planes, planes = 1;
  size_t corner = raw->start + window.x * stride[0] + window.y * stride[1];
  for (size_t z = 0; z < planes; z++)
    for (size_t y = 0; y < rows; y++)
      if (!load_run(raw, input, corner + y * stride[1] + z * stride[2], run, scratch, loader,
                    error))
        return false;
  return true;
}

bool vk_raw_load(const vk_raw *raw, size_t planes, vk_loader *loader, vk_error *error) {
  vk_input *input = vk_input_open(raw->path, raw->offset, raw->codec, raw->coding.dtype, error);
  char *scratch = malloc(SCRATCH);
  bool ok = input && (scratch || vk_fail_host_memory(error)) &&
            load_runs(raw, input, planes, scratch, loader, error) &&
            vk_input_verify(input, raw->size, error);
  free(scratch);
  vk_input_close(input);
  return ok;
}

static bool cannot_write(const vk_output *output, vk_error *error) {
  return vk_fail(error, "cannot write %s: %s", output->path, strerror(errno));
}

static bool save_pieces(vk_output *output, const vk_array *array, gzFile gzip, vk_error *error) {
  vk_unloader unloader = vk_unloader_open(array);
  bool ok = true;
  while (ok && unloader.taken < array->memory->bytes) {
    size_t size = vk_least(array->memory->bytes - unloader.taken, VK_PIECE);
    const void *piece = vk_unloader_take(&unloader, size, error);
    ok = piece && (gzip ? gzwrite(gzip, piece, (unsigned)size) > 0 || cannot_write(output, error)
                        : vk_output_write(output, piece, size, error));
  }
  vk_unloader_close(&unloader);
  return ok;
}

bool vk_raw_save(vk_output *output, const vk_array *array, bool gzip, vk_error *error) {
  if (!gzip)
    return save_pieces(output, array, NULL, error);
  int fd = dup(output->fd);
  gzFile file = gzdopen(fd, "wb1"); // on scans, higher levels take much longer and gain little
  if (!file) {
    close(fd);
    return cannot_write(output, error);
  }
  bool ok = save_pieces(output, array, file, error);
  bool closed = gzclose(file) == Z_OK;
  return ok && (closed || cannot_write(output, error));
}
