#include "io/raw.h"

#include "base/interrupt.h"
#include "io/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { SCRATCH = 1 << 18 }; // bytes, for samples that need converting

// `count` samples along x, which may run on through many rows.
static bool load_run(vk_coding coding, vk_input *input, size_t position, size_t count,
                     size_t stride, char *scratch, vk_sink *sink, vk_error *error) {
  size_t size = vk_sample_size(coding);
  bool ok = true;
  for (size_t done = 0, step; ok && done < count; done += step, position += step * stride) {
    if (vk_samples_are_elements(coding, stride)) {
      step = count - done;
      void *room = vk_sink_room(sink, &step);
      ok = vk_input_read(input, position, room, step * size, error) &&
           vk_sink_advance(sink, step, error);
    } else {
      step = vk_least(count - done, vk_rows_in(SCRATCH, stride));
      ok = vk_input_read(input, position, scratch, (step - 1) * stride + size, error) &&
           vk_sink_put(sink, coding, scratch, step, stride, error);
    }
  }
  return ok;
}

static bool load_runs(const vk_part *part, vk_input *input, char *scratch, vk_sink *sink,
                      vk_error *error) {
  const vk_raw *raw = part->source;
  vk_window w = part->window;
  size_t corner = raw->start + w.x * raw->stride[0] + w.y * raw->stride[1];
  size_t along = raw->stride[0] * w.step_x, down = raw->stride[1] * w.step_y;
  bool rows_join = w.width * along == down;
  bool planes_join = rows_join && w.height * down == raw->stride[2];
  for (size_t row = part->first_row, end = row + part->rows, rows; row < end; row += rows) {
    size_t y = row % w.height, position = corner + y * down + row / w.height * raw->stride[2];
    rows = planes_join ? end - row : rows_join ? vk_least(end - row, w.height - y) : 1;
    if (!load_run(raw->coding, input, position, rows * w.width, along, scratch, sink, error))
      return false;
  }
  return true;
}

// Of data that is stored as it is, the size of the file tells this beforehand.
static bool verify(vk_input *input, const char *path, const vk_raw *raw, vk_error *error) {
  size_t surplus;
  bool ok = vk_input_verify(input, raw->size, &surplus, error);
  if (ok && surplus > 0 && raw->is_last)
    vk_warn("%s holds %zu bytes more than its header describes; check its size and type", path,
            surplus);
  return ok;
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  const vk_raw *raw = part->source;
  vk_input *input =
      vk_input_open(part->path, raw->offset, raw->codec, vk_sample_dtype(raw->coding), error);
  char *scratch = malloc(SCRATCH);
  bool ok = input && (scratch || vk_fail_host_memory(error)) &&
            load_runs(part, input, scratch, sink, error) && verify(input, part->path, raw, error);
  free(scratch);
  vk_input_close(input);
  return ok;
}

bool vk_raw_queue(vk_loader *loader, const char *path, const vk_raw *raw, size_t planes,
                  vk_error *error) {
  size_t least_rows = raw->codec == VK_RAW ? 1 : VK_WHOLE;
  return vk_loader_add(loader, (vk_job){decode, path, raw, sizeof *raw, planes, least_rows}, error);
}

bool vk_raw_decode(vk_output *output, const char *path, const vk_raw *raw, vk_error *error) {
  vk_input *input =
      vk_input_open(path, raw->offset, raw->codec, vk_sample_dtype(raw->coding), error);
  char *scratch = malloc(SCRATCH);
  vk_progress progress = vk_progress_start("unpacking MiB", vk_mebibytes(raw->size));
  bool is_read = input && (scratch || vk_fail_host_memory(error)), is_written = true;
  for (size_t done = 0, size; is_read && is_written && done < raw->size; done += size) {
    size = vk_least(raw->size - done, SCRATCH);
    is_read = vk_input_read(input, done, scratch, size, error) && vk_keep_going(error);
    is_written = !is_read || vk_output_write(output, scratch, size, error);
    vk_progress_update(&progress, vk_mebibytes(done));
  }
  is_read = is_read && (!is_written || verify(input, path, raw, error));
  if (!is_read && error->cause != VK_INTERRUPTED)
    vk_error_prefix(error, "cannot read %s: ", path);
  vk_progress_finish(&progress);
  free(scratch);
  vk_input_close(input);
  return is_read && is_written;
}

bool vk_raw_unpack(vk_output *output, const char *path, size_t offset, vk_codec codec,
                   vk_error *error) {
  vk_input *input = vk_input_open(path, offset, codec, VK_U8, error);
  char *scratch = malloc(SCRATCH);
  bool is_read = input && (scratch || vk_fail_host_memory(error)), is_written = true;
  for (size_t size = SCRATCH; is_read && is_written && size > 0;) {
    size = SCRATCH;
    is_read = vk_input_read_some(input, scratch, &size, error);
    is_written = !is_read || vk_output_write(output, scratch, size, error);
  }
  if (!is_read && error->cause != VK_INTERRUPTED)
    vk_error_prefix(error, "cannot read %s: ", path);
  free(scratch);
  vk_input_close(input);
  return is_read && is_written;
}

static bool cannot_write(const vk_output *output, vk_error *error) {
  return vk_fail(error, "cannot write %s: %s", output->path, strerror(errno));
}

static bool save(vk_output *output, gzFile gzip, const void *bytes, size_t size, vk_error *error) {
  return gzip ? gzfwrite(bytes, 1, size, gzip) == size || cannot_write(output, error)
              : vk_output_write(output, bytes, size, error);
}

static bool save_pieces(vk_output *output, const vk_array *array, gzFile gzip, vk_error *error) {
  vk_unloader unloader = vk_unloader_open(array);
  bool ok = true;
  while (ok && unloader.taken < array->memory->bytes) {
    size_t size = vk_least(array->memory->bytes - unloader.taken, VK_PIECE);
    const void *piece = vk_unloader_take(&unloader, size, error);
    ok = piece && save(output, gzip, piece, size, error);
  }
  vk_unloader_close(&unloader);
  return ok;
}

bool vk_raw_save(vk_output *output, const char *prefix, size_t prefix_size, const vk_array *array,
                 bool gzip, vk_error *error) {
  if (!gzip)
    return save(output, NULL, prefix, prefix_size, error) &&
           save_pieces(output, array, NULL, error);
  int fd = dup(output->fd);
  gzFile file = gzdopen(fd, "wb1"); // on scans, higher levels take much longer and gain little
  if (!file) {
    close(fd);
    return cannot_write(output, error);
  }
  bool ok =
      save(output, file, prefix, prefix_size, error) && save_pieces(output, array, file, error);
  bool closed = gzclose(file) == Z_OK;
  return ok && (closed || cannot_write(output, error));
}
