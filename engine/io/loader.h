// Fills an array from files. Formats queue jobs, each of which is some of the array's planes, and
// workers on all cores decode parts of those into small pieces. One more thread copies each piece
// to the device while the next are decoded: the caller's own, or one in the background.
#pragma once

#include "device/array.h"
#include "io/samples.h"

// What is wanted of each of a file's planes: width x height samples, a step apart, from x, y.
typedef struct {
  size_t x, y, width, height, step_x, step_y;
} vk_window;

typedef struct {
  const char *path;
  const void *source; // the format's own account of where the planes are
  vk_dtype dtype;
  vk_window window;
  size_t first_row, rows; // of the window, counted on through the job's planes
  size_t room; // bytes of its voxels that the decoder may hold, if the job has core_bytes
} vk_part;

typedef struct vk_sink vk_sink;

// Puts a part's rows into the sink, in order. Many run at once. Messages leave out the path.
typedef bool vk_decoder(const vk_part *part, vk_sink *sink, vk_error *error);

typedef struct {
  vk_decoder *decode;
  const char *path;
  const void *source;
  size_t source_size, planes;
  size_t least_rows; // of a part that is worth decoding alone; VK_WHOLE if the job cannot be split
  // For chunks that are several planes deep, their height in the file. A part is then the same
  // rows of every plane, one plane after another, and ends where a row of chunks does.
  size_t band_height;
  // What each core holds while it decodes. If that is given, only so many cores work that the
  // host's memory stays bounded.
  size_t core_bytes;
} vk_job;

#define VK_WHOLE SIZE_MAX

typedef struct {
  vk_array *array;
  vk_window window;
  struct vk_queued *first, *last;
  size_t rows, parts;            // queued so far
  size_t core_bytes, part_bytes; // the most among the jobs that have core_bytes
  struct vk_crew *crew;          // while it runs in the background
} vk_loader;

// Copies the job's path and source. Its planes follow those of the job before.
bool vk_loader_add(vk_loader *loader, vk_job job, vk_error *error);
bool vk_loader_run(vk_loader *loader, vk_error *error);
void vk_loader_close(vk_loader *loader); // stops it if it is running

// The same as a run, but the device may work on other arrays between the two calls.
bool vk_loader_start(vk_loader *loader, vk_error *error);
bool vk_loader_wait(vk_loader *loader, vk_error *error);

const char *vk_queued_path(const struct vk_queued *job);
const struct vk_queued *vk_queued_next(const struct vk_queued *job);

// Whether a plane is as its header promised. The file may have been replaced since.
bool vk_part_check(const vk_part *part, vk_dtype dtype, size_t width, size_t height,
                   vk_error *error);

// Appends `count` samples that lie `stride` bytes apart.
bool vk_sink_put(vk_sink *sink, vk_coding coding, const void *samples, size_t count, size_t stride,
                 vk_error *error);

// To append without a copy: write at most `*count` elements, which this may lower, then advance.
void *vk_sink_room(vk_sink *sink, size_t *count);
bool vk_sink_advance(vk_sink *sink, size_t count, vk_error *error);

// For a decoder that does not go in order: where the part's first voxel lies, and how far apart its
// planes do, or NULL if the host cannot write there. Having filled it all, skip its voxels.
char *vk_sink_place(const vk_sink *sink, size_t *plane_bytes);
bool vk_sink_skip(vk_sink *sink, size_t count, vk_error *error);
