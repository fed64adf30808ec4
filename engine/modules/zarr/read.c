// A job is the wanted planes within one layer of chunks, and a part is some rows of those chunks.
// Each file that a part crosses is a block of a pipeline, so a shard's index is read once for it.
// A part is decoded into its place on the CPU. For a GPU it passes through a buffer, some planes at
// a time if it is large, and its chunks are then decoded several times.
#include "base/interrupt.h"
#include "modules/zarr/zarr.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  vk_zarr_array array;
  vk_zarr_range planes;
} layer;

typedef struct {
  const vk_zarr_array *array;
  const char *folder;
  vk_zarr_range wanted[3];
  size_t first_file[2], files[2];  // along x and y
  size_t chunk_bytes, file_chunks; // decoded; and how many a file has room for
  char *elements;                  // all that is wanted
  size_t plane_bytes;              // from one plane of those to the next
} band;

typedef struct {
  const band *band;
  size_t at[VK_ZARR_MOST_AXES + 1]; // a sample of the chunk in hand
  char name[256];
  int fd; // -1 if it is missing
  size_t size;
  vk_zarr_entry *index;
  vk_text stored;
  char *chunk;
} file;

static vk_zarr_axis axis_along(const vk_zarr_array *array, int k) {
  return array->axes[array->xyz[k]];
}

static size_t position(vk_zarr_range range, size_t sample) {
  return range.first + sample * range.step;
}

// How many of the samples lie before `end`.
static size_t samples_before(vk_zarr_range range, size_t end) {
  return end > range.first ? vk_least(vk_pieces_in(end - range.first, range.step), range.count) : 0;
}

// The first sample that is in a later chunk.
static size_t chunk_end(vk_zarr_range range, size_t sample, size_t chunk) {
  return samples_before(range, (position(range, sample) / chunk + 1) * chunk);
}

static bool damaged(const file *f, const char *how, vk_error *error) {
  return vk_fail(error, "its %s %s is damaged: %s", f->band->array->is_sharded ? "shard" : "chunk",
                 f->name, how);
}

static bool bad_chunk(const file *f, vk_error *error) {
  const vk_zarr_array *array = f->band->array;
  size_t corner[3];
  for (int k = 0; k < 3; k++)
    corner[k] = f->at[array->xyz[k]] / axis_along(array, k).chunk * axis_along(array, k).chunk;
  char how[160];
  snprintf(how, sizeof how, "the chunk from voxel {%zu, %zu, %zu} fails its checksum or its codec",
           corner[0], corner[1], corner[2]);
  return damaged(f, how, error);
}

static bool read_stretch(file *f, vk_zarr_entry stretch, vk_error *error) {
  if (stretch.offset > f->size || stretch.size > f->size - stretch.offset)
    return damaged(f, "it is cut short", error);
  f->stored.size = 0;
  char *to = vk_text_extend(&f->stored, stretch.size);
  if (!to)
    return vk_fail_host_memory(error);
  ssize_t got = pread(f->fd, to, stretch.size, (off_t)stretch.offset);
  return got == (ssize_t)stretch.size ||
         damaged(f, got < 0 ? strerror(errno) : "it is cut short", error);
}

static bool read_index(file *f, vk_error *error) {
  const vk_zarr_array *array = f->band->array;
  vk_zarr_codec codec = {.has_checksum = array->has_index_checksum};
  size_t bytes = f->band->file_chunks * sizeof *f->index;
  size_t stored = bytes + (codec.has_checksum ? VK_ZARR_CHECKSUM_BYTES : 0);
  if (!read_stretch(f, (vk_zarr_entry){array->is_index_first ? 0 : f->size - stored, stored},
                    error))
    return false;
  if (!(f->index = malloc(bytes)))
    return vk_fail_host_memory(error);
  return vk_zarr_decode(codec, (vk_span){f->stored.data, stored}, f->index, bytes) ||
         damaged(f, "its index fails its checksum", error);
}

static bool open_file(file *f, vk_error *error) {
  const vk_zarr_array *array = f->band->array;
  char *end = stpcpy(f->name, array->prefix), path[PATH_MAX + sizeof f->name];
  for (int d = 0; d < array->axis_count; d++)
    end += sprintf(end, "%s%zu", d ? array->separator : "",
                   f->at[d] / array->axes[d].chunk / array->axes[d].shard);
  snprintf(path, sizeof path, "%s/%s", f->band->folder, f->name);
  struct stat status;
  f->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (f->fd < 0 && errno == ENOENT) // a link that leads nowhere is no empty chunk
    return lstat(path, &status) != 0 || damaged(f, "it is a link to a missing file", error);
  if (f->fd < 0 || fstat(f->fd, &status) != 0)
    return vk_fail(error, "%s: %s", f->name, strerror(errno));
  f->size = (size_t)status.st_size;
  if (!(f->chunk = malloc(f->band->chunk_bytes)))
    return vk_fail_host_memory(error);
  return !array->is_sharded || read_index(f, error);
}

static bool decode_chunk(file *f, bool *is_there, vk_error *error) {
  const vk_zarr_array *array = f->band->array;
  size_t number = 0;
  for (int d = 0; d < array->axis_count; d++)
    number = number * array->axes[d].shard + f->at[d] / array->axes[d].chunk % array->axes[d].shard;
  vk_zarr_entry entry = f->index ? f->index[number] : (vk_zarr_entry){0, f->size};
  *is_there = f->fd >= 0 && (entry.offset & entry.size) != UINT64_MAX;
  if (!*is_there)
    return true;
  return read_stretch(f, entry, error) &&
         (vk_zarr_decode(array->codec, (vk_span){f->stored.data, entry.size}, f->chunk,
                         f->band->chunk_bytes) ||
          bad_chunk(f, error));
}

// The samples from `from` to `to`, along x and y, lie in one chunk.
static bool load_chunk(file *f, const size_t from[2], const size_t to[2], vk_error *error) {
  const band *b = f->band;
  const vk_zarr_array *array = b->array;
  for (int k = 0; k < 2; k++)
    f->at[array->xyz[k]] = position(b->wanted[k], from[k]);
  bool is_there;
  if (!decode_chunk(f, &is_there, error))
    return false;
  vk_coding coding = is_there ? array->coding : (vk_coding){array->coding.dtype};
  size_t size = vk_sample_size(coding), element = vk_dtypes[coding.dtype].size, corner = 0,
         steps[3];
  for (int d = 0; d < array->axis_count; d++)
    corner += f->at[d] % array->axes[d].chunk * array->axes[d].stride * size;
  for (int k = 0; k < 3; k++)
    steps[k] = is_there ? axis_along(array, k).stride * b->wanted[k].step * size : 0;
  const char *samples = is_there ? f->chunk + corner : array->fill;
  for (size_t z = 0; z < b->wanted[2].count; z++)
    for (size_t y = from[1]; y < to[1]; y++) {
      size_t first = z * b->plane_bytes + (y * b->wanted[0].count + from[0]) * element;
      vk_samples_convert(coding, b->elements + first,
                         samples + z * steps[2] + (y - from[1]) * steps[1], to[0] - from[0],
                         steps[0]);
    }
  return vk_keep_going(error);
}

static bool load_chunks(file *f, const size_t start[2], const size_t end[2], vk_error *error) {
  const band *b = f->band;
  size_t from[2], to[2];
  for (from[1] = start[1]; from[1] < end[1]; from[1] = to[1]) {
    to[1] = chunk_end(b->wanted[1], from[1], axis_along(b->array, 1).chunk);
    for (from[0] = start[0]; from[0] < end[0]; from[0] = to[0]) {
      to[0] = chunk_end(b->wanted[0], from[0], axis_along(b->array, 0).chunk);
      if (!load_chunk(f, from, to, error))
        return false;
    }
  }
  return true;
}

static bool load_file(void *context, vk_block *block, vk_error *error) {
  const band *b = context;
  file f = {b, .fd = -1};
  for (int d = 0; d < b->array->axis_count; d++)
    f.at[d] = b->array->axes[d].at;
  f.at[b->array->xyz[2]] = b->wanted[2].first;
  size_t place[] = {block->number % b->files[0], block->number / b->files[0]}, start[2], end[2];
  for (int k = 0; k < 2; k++) {
    size_t length = axis_along(b->array, k).chunk * axis_along(b->array, k).shard;
    size_t low = f.at[b->array->xyz[k]] = (b->first_file[k] + place[k]) * length;
    start[k] = samples_before(b->wanted[k], low);
    end[k] = samples_before(b->wanted[k], low + length);
  }
  bool is_stepped_over = start[0] == end[0] || start[1] == end[1];
  bool ok = is_stepped_over || (open_file(&f, error) && load_chunks(&f, start, end, error));
  if (f.fd >= 0)
    close(f.fd);
  vk_text_free(&f.stored);
  free(f.index);
  free(f.chunk);
  return ok;
}

static size_t chunk_bytes(const vk_zarr_array *array) {
  size_t bytes = vk_sample_size(array->coding);
  for (int d = 0; d < array->axis_count; d++)
    bytes *= array->axes[d].chunk;
  return bytes;
}

static band plan_band(const vk_part *part) {
  const layer *l = part->source;
  vk_window w = part->window;
  band b = {&l->array,
            part->path,
            {{w.x, w.width, w.step_x},
             {w.y + part->first_row * w.step_y, part->rows, w.step_y},
             l->planes},
            .chunk_bytes = chunk_bytes(&l->array),
            .file_chunks = 1};
  for (int d = 0; d < l->array.axis_count; d++)
    b.file_chunks *= l->array.axes[d].shard;
  for (int k = 0; k < 2; k++) {
    size_t length = axis_along(b.array, k).chunk * axis_along(b.array, k).shard;
    b.first_file[k] = b.wanted[k].first / length;
    b.files[k] = position(b.wanted[k], b.wanted[k].count - 1) / length + 1 - b.first_file[k];
  }
  return b;
}

static bool load_band(band *b, vk_error *error) {
  vk_pipeline files = {.work = load_file, .context = b, .count = b->files[0] * b->files[1]};
  return vk_pipeline_run(files, error);
}

static bool load_through_buffer(band b, const vk_part *part, vk_sink *sink, vk_error *error) {
  vk_zarr_range planes = b.wanted[2];
  size_t area = b.wanted[0].count * b.wanted[1].count, size = vk_dtypes[part->dtype].size;
  b.plane_bytes = area * size;
  size_t most = vk_least(vk_rows_in(part->room, b.plane_bytes), planes.count);
  bool ok = (b.elements = malloc(most * b.plane_bytes)) || vk_fail_host_memory(error);
  for (size_t z = 0; ok && z < planes.count; z += most) {
    size_t count = vk_least(most, planes.count - z);
    b.wanted[2] = (vk_zarr_range){position(planes, z), count, planes.step};
    ok = load_band(&b, error) &&
         vk_sink_put(sink, (vk_coding){part->dtype}, b.elements, area * count, size, error);
  }
  free(b.elements);
  return ok;
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  band b = plan_band(part);
  b.elements = vk_sink_place(sink, &b.plane_bytes);
  if (!b.elements)
    return load_through_buffer(b, part, sink, error);
  size_t count = b.wanted[0].count * b.wanted[1].count * b.wanted[2].count;
  return load_band(&b, error) && vk_sink_skip(sink, count, error);
}

bool vk_zarr_queue(vk_loader *loader, const char *path, const vk_zarr_array *array,
                   vk_zarr_range planes, vk_error *error) {
  for (size_t from = 0, to; from < planes.count; from = to) {
    to = chunk_end(planes, from, axis_along(array, 2).chunk);
    layer l = {*array, {position(planes, from), to - from, planes.step}};
    vk_job job = {decode, path, &l, sizeof l, to - from, 1, axis_along(array, 1).chunk};
    job.core_bytes = 2 * chunk_bytes(array); // as it is stored, and decoded
    if (!vk_loader_add(loader, job, error))
      return false;
  }
  return true;
}
