// Decodes a dataset a slab of planes at a time. The library would inflate chunks on one core, so
// those that are only shuffled and deflated are fetched as they are and decoded outside it.
#include "base/interrupt.h"
#include "io/transfer.h"
#include "library.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = VK_HDF5_AXES, USUAL_SLAB = 1 << 23, LARGEST_SLAB = 1 << 28 }; // bytes

// Axes are slowest first. The dataset has the last `rank` of them.
typedef struct {
  hid_t dataset;
  int rank;
  const size_t *spatial;
  vk_coding coding;
  hsize_t start[AXES], step[AXES], count[AXES]; // of the slab
  hsize_t chunk[AXES];
  bool is_direct, is_deflated, is_shuffled;
  size_t chunk_bytes;
  char *slab, *encoded, *decoded; // the slab's samples are as in the file
  struct libdeflate_decompressor *decompressor;
} reader;

static size_t most_encoded(const reader *r) {
  return libdeflate_zlib_compress_bound(NULL, r->chunk_bytes);
}

static void find_filters(reader *r) {
  VK_HDF5_OWNED creation = H5Dget_create_plist(r->dataset);
  r->is_direct = H5Pget_chunk(creation, r->rank, r->chunk + AXES - r->rank) == r->rank;
  for (int i = 0; i < H5Pget_nfilters(creation); i++) {
    H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
    r->is_shuffled |= filter == H5Z_FILTER_SHUFFLE;
    r->is_direct &= !r->is_deflated && (filter == H5Z_FILTER_DEFLATE || (i == 0 && r->is_shuffled));
    r->is_deflated |= filter == H5Z_FILTER_DEFLATE;
  }
  double bytes = (double)vk_sample_size(r->coding);
  for (int axis = 0; axis < AXES; axis++)
    bytes *= (double)r->chunk[axis];
  r->is_direct &= r->is_deflated && bytes > 0 && bytes <= LARGEST_SLAB;
  r->chunk_bytes = r->is_direct ? (size_t)bytes : 0;
}

static bool open_dataset(reader *r, const vk_part *part, vk_error *error) {
  const vk_hdf5_planes *planes = part->source;
  if ((r->dataset = vk_hdf5_open_dataset(part->path, planes->name, error)) < 0)
    return false;
  VK_HDF5_OWNED type = H5Dget_type(r->dataset);
  VK_HDF5_OWNED space = H5Dget_space(r->dataset);
  hsize_t size[AXES] = {1, 1, 1, 1, 1};
  r->rank = H5Sget_simple_extent_ndims(space);
  bool is_known = r->rank > 0 && r->rank <= AXES && vk_hdf5_coding(type, &r->coding) &&
                  H5Sget_simple_extent_dims(space, size + AXES - r->rank, NULL) == r->rank;
  if (!vk_part_check(part, r->coding.dtype, is_known ? size[r->spatial[2]] : 0, size[r->spatial[1]],
                     error))
    return false;
  find_filters(r);
  return true;
}

static bool read_by_library(const reader *r, vk_error *error) {
  int skipped = AXES - r->rank;
  VK_HDF5_OWNED type = H5Dget_type(r->dataset);
  VK_HDF5_OWNED space = H5Dget_space(r->dataset);
  VK_HDF5_OWNED slab = H5Screate_simple(r->rank, r->count + skipped, NULL);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, r->start + skipped, r->step + skipped,
                      r->count + skipped, NULL);
  return vk_hdf5_check(H5Dread(r->dataset, type, slab, space, H5P_DEFAULT, r->slab), error);
}

static bool fetch_chunk(const reader *r, const hsize_t *corner, size_t size, uint32_t *skipped) {
#if H5_VERSION_GE(2, 0, 0)
  return H5Dread_chunk2(r->dataset, H5P_DEFAULT, corner, skipped, r->encoded, &size) >= 0;
#else
  return H5Dread_chunk(r->dataset, H5P_DEFAULT, corner, skipped, r->encoded) >= 0;
#endif
}

// False leaves it to the library, which knows chunks that were never written, and words failures.
static bool decode_chunk(const reader *r, const hsize_t corner[AXES]) {
  hsize_t size = 0;
  uint32_t skipped_filters = 0;
  corner += AXES - r->rank;
  vk_hdf5_enter();
  bool ok = H5Dget_chunk_storage_size(r->dataset, corner, &size) >= 0 && size > 0 &&
            size <= most_encoded(r) && fetch_chunk(r, corner, size, &skipped_filters);
  vk_hdf5_leave();
  return ok && !skipped_filters &&
         libdeflate_zlib_decompress(r->decompressor, r->encoded, size, r->decoded, r->chunk_bytes,
                                    NULL) == LIBDEFLATE_SUCCESS;
}

// The slab's samples from `first` to before `end` on each axis, which all lie in the decoded chunk.
static void copy_from_chunk(const reader *r, const hsize_t corner[AXES], const hsize_t first[AXES],
                            const hsize_t end[AXES]) {
  size_t planes = r->spatial[0], rows = r->spatial[1], samples = r->spatial[2];
  size_t size = vk_sample_size(r->coding), count = end[samples] - first[samples];
  size_t next_sample = r->is_shuffled ? 1 : size,
         next_byte = r->is_shuffled ? r->chunk_bytes / size : 1;
  size_t stride = r->step[samples] * next_sample;
  for (size_t axis = samples + 1; axis < AXES; axis++)
    stride *= r->chunk[axis];
  for (hsize_t z = first[planes]; z < end[planes]; z++)
    for (hsize_t y = first[rows]; y < end[rows]; y++) {
      size_t within = 0;
      hsize_t at[AXES] = {0};
      at[planes] = z, at[rows] = y, at[samples] = first[samples];
      for (int axis = 0; axis < AXES; axis++)
        within = within * r->chunk[axis] + r->start[axis] + at[axis] * r->step[axis] - corner[axis];
      const char *from = r->decoded + within * next_sample;
      char *to = r->slab + ((z * r->count[rows] + y) * r->count[samples] + first[samples]) * size;
      for (size_t byte = 0; byte < size; byte++)
        for (size_t x = 0; x < count; x++)
          to[x * size + byte] = from[x * stride + byte * next_byte];
    }
}

// Visits the chunks that the slab has samples in, along this axis and those that are faster.
static bool read_chunks(const reader *r, int axis, hsize_t corner[AXES], hsize_t first[AXES],
                        hsize_t end[AXES]) {
  if (axis == AXES) {
    if (vk_is_interrupted() || !decode_chunk(r, corner))
      return false;
    copy_from_chunk(r, corner, first, end);
    return true;
  }
  for (first[axis] = 0; first[axis] < r->count[axis]; first[axis] = end[axis]) {
    hsize_t at = r->start[axis] + first[axis] * r->step[axis], length = r->chunk[axis];
    corner[axis] = at - at % length;
    end[axis] = vk_least(first[axis] + (corner[axis] + length - 1 - at) / r->step[axis] + 1,
                         r->count[axis]);
    if (!read_chunks(r, axis + 1, corner, first, end))
      return false;
  }
  return true;
}

static bool read_slab(const reader *r, vk_error *error) {
  hsize_t corner[AXES], first[AXES], end[AXES];
  if (r->is_direct && read_chunks(r, 0, corner, first, end))
    return true;
  vk_hdf5_enter();
  bool ok = vk_keep_going(error) && read_by_library(r, error);
  vk_hdf5_leave();
  return ok;
}

// A part is one slab, of whole planes.
static reader plan_slab(const vk_part *part) {
  const vk_hdf5_planes *planes = part->source;
  vk_window w = part->window;
  reader r = {.spatial = planes->spatial};
  for (int axis = 0; axis < AXES; axis++)
    r.start[axis] = planes->start[axis], r.step[axis] = r.count[axis] = r.chunk[axis] = 1;
  size_t z = r.spatial[0], y = r.spatial[1], x = r.spatial[2];
  r.step[z] = planes->step, r.count[z] = part->rows / w.height;
  r.start[y] = w.y, r.step[y] = w.step_y, r.count[y] = w.height;
  r.start[x] = w.x, r.step[x] = w.step_x, r.count[x] = w.width;
  return r;
}

static bool decode(const vk_part *part, vk_sink *sink, vk_error *error) {
  reader r = plan_slab(part);
  vk_hdf5_enter();
  bool ok = open_dataset(&r, part, error);
  vk_hdf5_leave();
  size_t size = vk_sample_size(r.coding), count = part->rows * part->window.width;
  if (ok) {
    r.slab = malloc(count * size + r.chunk_bytes + most_encoded(&r));
    r.decompressor = libdeflate_alloc_decompressor();
    ok = (r.slab && r.decompressor) || vk_fail_host_memory(error);
  }
  if (ok) {
    r.decoded = r.slab + count * size;
    r.encoded = r.decoded + r.chunk_bytes;
    ok = read_slab(&r, error) && vk_sink_put(sink, r.coding, r.slab, count, size, error);
  }
  free(r.slab);
  libdeflate_free_decompressor(r.decompressor);
  vk_hdf5_enter();
  vk_hdf5_close(&r.dataset);
  vk_hdf5_leave();
  return ok;
}

// Slabs end where layers of chunks do, so that no chunk is decoded twice unless they are very deep.
bool vk_hdf5_queue(vk_loader *loader, const char *path, const vk_hdf5_planes *planes, size_t count,
                   vk_error *error) {
  size_t bytes =
      loader->window.width * loader->window.height * vk_dtypes[loader->array->dtype].size;
  size_t layers = vk_rows_in(vk_rows_in(USUAL_SLAB, bytes) * planes->step, planes->chunk_depth);
  size_t depth = layers * planes->chunk_depth;
  vk_hdf5_planes slab = *planes;
  size_t *first = &slab.start[slab.spatial[0]];
  size_t source_size = offsetof(vk_hdf5_planes, name) + strlen(slab.name) + 1;
  for (size_t taken; count > 0; count -= taken, *first += taken * slab.step) {
    taken = (depth - 1 - *first % depth) / slab.step + 1;
    taken = vk_least(vk_least(taken, count), vk_rows_in(LARGEST_SLAB, bytes));
    if (!vk_loader_add(loader, (vk_job){decode, path, &slab, source_size, taken, VK_WHOLE}, error))
      return false;
  }
  return true;
}
