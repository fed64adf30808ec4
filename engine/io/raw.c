#include "io/raw.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "io/gzip.h"
#include "io/pipeline.h"

#include <stdlib.h>

enum { SCRATCH = 1 << 18 }; // bytes, for samples that need converting
enum { SPANS_A_PART = 16 }; // parts decode the span between them twice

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

// One that disagrees with the header is passed over, so that a reader from the front reports that.
static bool find_index(const char *path, const vk_raw *raw, vk_gzip_index *index) {
  return raw->codec == VK_DEFLATE && vk_gzip_find_index(path, raw->offset, index) &&
         index->size == raw->size;
}

bool vk_raw_check_index(const char *path, const vk_raw *raw, bool *has_index, vk_error *error) {
  vk_gzip_index index;
  *has_index = find_index(path, raw, &index);
  return !*has_index || vk_gzip_unpack(NULL, path, raw->offset, &index, error);
}

static bool queue_indexed(vk_loader *loader, const char *path, vk_raw raw, size_t planes,
                          const vk_gzip_index *index, vk_error *error) {
  size_t row_bytes = loader->window.width * vk_sample_size(raw.coding);
  bool reads_every_span = raw.start < index->span_bytes &&
                          raw.start + planes * loader->window.height * row_bytes == raw.size;
  if (!reads_every_span && !raw.is_checked && !vk_gzip_unpack(NULL, path, raw.offset, index, error))
    return false;
  raw.codec = VK_INDEXED;
  size_t least_rows = vk_rows_in(SPANS_A_PART * index->span_bytes, row_bytes);
  return vk_loader_add(loader, (vk_job){decode, path, &raw, sizeof raw, planes, least_rows}, error);
}

bool vk_raw_queue(vk_loader *loader, const char *path, const vk_raw *raw, size_t planes,
                  vk_error *error) {
  vk_gzip_index index;
  if (find_index(path, raw, &index) && vk_gzip_span_count(&index) > SPANS_A_PART)
    return queue_indexed(loader, path, *raw, planes, &index, error);
  size_t least_rows = raw->codec == VK_RAW || raw->codec == VK_BASE64 ? 1 : VK_WHOLE;
  return vk_loader_add(loader, (vk_job){decode, path, raw, sizeof *raw, planes, least_rows}, error);
}

bool vk_raw_read(const char *path, const vk_raw *raw, char *to, vk_error *error) {
  vk_input *input =
      vk_input_open(path, raw->offset, raw->codec, vk_sample_dtype(raw->coding), error);
  bool ok = input != NULL;
  for (size_t done = 0; ok && done < raw->size; done += VK_PIECE)
    ok = vk_input_read(input, done, to + done, vk_least(raw->size - done, VK_PIECE), error) &&
         vk_keep_going(error);
  ok = ok && verify(input, path, raw, error);
  vk_input_close(input);
  return ok;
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
  vk_gzip_index index;
  if (codec == VK_DEFLATE && vk_gzip_find_index(path, offset, &index))
    return vk_gzip_unpack(output, path, offset, &index, error);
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

typedef struct {
  vk_output *output;
  const vk_array *array;
} writer;

static bool take(void *context, vk_block *block, vk_error *error) {
  const vk_array *array = ((const writer *)context)->array;
  size_t start = block->number * VK_PIECE;
  return vk_block_take(block, array, start, vk_least(array->memory->bytes - start, VK_PIECE),
                       error);
}

static bool put(void *context, vk_block *block, vk_error *error) {
  return vk_output_write(((writer *)context)->output, block->in.data, block->in.size, error);
}

bool vk_raw_save(vk_output *output, vk_span prefix, const vk_array *array, vk_error *error) {
  writer w = {output, array};
  size_t size = array->memory->bytes, count = vk_pieces_in(size, VK_PIECE);
  return vk_output_write(output, prefix.start, prefix.size, error) &&
         vk_pipeline_run((vk_pipeline){take, NULL, put, &w, count, size, "writing MiB"}, error);
}
