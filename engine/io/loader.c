#include "io/loader.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "io/transfer.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  PART_BYTES = 1 << 23,    // enough to hide the opening of a file
  LARGEST_PIECE = 1 << 20, // stays in a core's cache between decoding and copying
  PAGE = 4096,
  MOST_WORKERS = 128,
  PIECES_A_WORKER = 2, // one to fill while the other is copied
  // Bytes for all the cores of jobs that state their needs, and as many again for their parts. A
  // loader in the background reads a streamed volume, for which docs/streaming.md promises a bound.
  ROOM = 1 << 29,
  STREAMED_ROOM = 1 << 26,
  STREAMED_ROOM_ON_CPU = 1 << 25,
};

typedef struct vk_queued {
  struct vk_queued *next;
  vk_decoder *decode;
  const char *path;
  size_t rows, part_rows, band_height;
  size_t runs;          // how often its rows come: once for each plane if it has bands, else once
  max_align_t source[]; // and then the path
} queued;

static size_t row_bytes(const vk_loader *loader) {
  return loader->window.width * vk_dtypes[loader->array->dtype].size;
}

// The row after the part that starts at `row`.
static size_t part_end(const queued *job, vk_window w, size_t row) {
  size_t end = row + vk_least(job->rows - row, job->part_rows);
  if (job->band_height == 0)
    return end;
  size_t bottom = ((w.y + (end - 1) * w.step_y) / job->band_height + 1) * job->band_height;
  return vk_least(vk_pieces_in(bottom - w.y, w.step_y), job->rows);
}

static void raise_to(size_t *most, size_t value) {
  if (value > *most)
    *most = value;
}

bool vk_loader_add(vk_loader *loader, vk_job job, vk_error *error) {
  size_t path_size = strlen(job.path) + 1, runs = job.band_height ? job.planes : 1;
  size_t rows = job.planes / runs * loader->window.height;
  queued *q = malloc(sizeof *q + job.source_size + path_size);
  if (!q)
    return vk_fail_host_memory(error);
  size_t usual = vk_rows_in(PART_BYTES, runs * row_bytes(loader));
  *q = (queued){.decode = job.decode,
                .rows = rows,
                .part_rows = usual > job.least_rows ? usual : job.least_rows,
                .band_height = job.band_height,
                .runs = runs};
  memcpy(q->source, job.source, job.source_size);
  q->path = memcpy((char *)q->source + job.source_size, job.path, path_size);
  *(loader->last ? &loader->last->next : &loader->first) = q;
  loader->last = q;
  loader->rows += rows * runs;
  for (size_t row = 0, end; row < rows; row = end, loader->parts++) {
    end = part_end(q, loader->window, row);
    if (job.core_bytes)
      raise_to(&loader->part_bytes, (end - row) * runs * row_bytes(loader));
  }
  raise_to(&loader->core_bytes, job.core_bytes);
  return true;
}

const char *vk_queued_path(const queued *job) {
  return job->path;
}

const queued *vk_queued_next(const queued *job) {
  return job->next;
}

bool vk_part_check(const vk_part *part, vk_dtype dtype, size_t width, size_t height,
                   vk_error *error) {
  vk_window w = part->window;
  return (dtype == part->dtype && w.x + (w.width - 1) * w.step_x < width &&
          w.y + (w.height - 1) * w.step_y < height) ||
         vk_fail(error, "it changed while it was being read");
}

typedef struct piece {
  struct piece *next;
  char *bytes;
  size_t offset, size; // in the array
} piece;

typedef struct vk_crew {
  const vk_loader *loader;
  vk_array array; // a share, which lasts even if the loader's array is freed
  bool is_background;
  pthread_t thread;
  size_t workers;
  int cores_each;
  char *in_place; // the array itself, if the host can write to it
  size_t piece_bytes, part_room;
  atomic_bool has_failed;
  vk_error error;       // the first
  pthread_mutex_t lock; // for all that follows
  pthread_cond_t has_full, has_empty;
  piece pieces[MOST_WORKERS * PIECES_A_WORKER], *full, *empty;
  const queued *job; // the next part is at `row` of this, which starts at `offset` in the array
  size_t row, offset;
  size_t working;
} crew;

struct vk_sink {
  crew *crew;
  piece *piece;       // NULL between pieces
  size_t offset, end; // in the array: of the next byte, and of the run of rows
  size_t runs_left, run_bytes, plane_bytes;
};

static void report(crew *c, const vk_error *error) {
  if (!atomic_exchange(&c->has_failed, true))
    c->error = *error;
}

static void push(piece **list, piece *p) {
  p->next = *list;
  *list = p;
}

static void take_piece(vk_sink *sink) {
  crew *c = sink->crew;
  pthread_mutex_lock(&c->lock);
  while (!c->empty)
    pthread_cond_wait(&c->has_empty, &c->lock);
  piece *p = sink->piece = c->empty;
  c->empty = p->next;
  pthread_mutex_unlock(&c->lock);
  p->offset = sink->offset;
  p->size = vk_least(sink->end - sink->offset, c->piece_bytes);
  if (c->in_place)
    p->bytes = c->in_place + p->offset;
}

static void hand_over_piece(vk_sink *sink) {
  crew *c = sink->crew;
  pthread_mutex_lock(&c->lock);
  push(&c->full, sink->piece);
  pthread_mutex_unlock(&c->lock);
  pthread_cond_signal(&c->has_full);
  sink->piece = NULL;
}

static size_t element_size(const vk_sink *sink) {
  return vk_dtypes[sink->crew->loader->array->dtype].size;
}

void *vk_sink_room(vk_sink *sink, size_t *count) {
  if (!sink->piece)
    take_piece(sink);
  size_t held = sink->offset - sink->piece->offset;
  *count = vk_least(*count, (sink->piece->size - held) / element_size(sink));
  return sink->piece->bytes + held;
}

bool vk_sink_advance(vk_sink *sink, size_t count, vk_error *error) {
  if (count == 0)
    return vk_fail(error, "it gives more voxels than its header said");
  sink->offset += count * element_size(sink);
  if (sink->offset == sink->piece->offset + sink->piece->size)
    hand_over_piece(sink);
  if (sink->offset == sink->end && sink->runs_left > 0) {
    sink->runs_left--;
    sink->end += sink->plane_bytes;
    sink->offset = sink->end - sink->run_bytes;
  }
  return vk_keep_going(error) && (!sink->crew->has_failed || vk_fail(error, "abandoned"));
}

bool vk_sink_put(vk_sink *sink, vk_coding coding, const void *samples, size_t count, size_t stride,
                 vk_error *error) {
  for (size_t done = 0, step; done < count; done += step) {
    step = count - done;
    void *room = vk_sink_room(sink, &step);
    vk_samples_convert(coding, room, (const char *)samples + done * stride, step, stride);
    if (!vk_sink_advance(sink, step, error))
      return false;
  }
  return true;
}

char *vk_sink_place(const vk_sink *sink, size_t *plane_bytes) {
  *plane_bytes = sink->plane_bytes;
  return sink->crew->in_place ? sink->crew->in_place + sink->offset : NULL;
}

bool vk_sink_skip(vk_sink *sink, size_t count, vk_error *error) {
  for (size_t done = 0, step; done < count; done += step) {
    step = count - done;
    vk_sink_room(sink, &step);
    if (!vk_sink_advance(sink, step, error))
      return false;
  }
  return true;
}

// Returns its decoder, or NULL when the worker is done.
static vk_decoder *take_part(crew *c, vk_part *part, vk_sink *sink) {
  const vk_loader *loader = c->loader;
  pthread_mutex_lock(&c->lock);
  const queued *job = c->has_failed ? NULL : c->job;
  if (job) {
    size_t rows = part_end(job, loader->window, c->row) - c->row;
    size_t start = c->offset + c->row * row_bytes(loader), bytes = rows * row_bytes(loader);
    size_t plane_bytes = job->rows * row_bytes(loader);
    *part = (vk_part){job->path, job->source, loader->array->dtype, loader->window,
                      c->row,    rows,        c->part_room};
    *sink = (vk_sink){c, NULL, start, start + bytes, job->runs - 1, bytes, plane_bytes};
    c->row = (c->row + rows) % job->rows;
    if (c->row == 0) {
      c->offset += job->runs * plane_bytes;
      c->job = job->next;
    }
  } else {
    c->working--;
    pthread_cond_signal(&c->has_full);
  }
  pthread_mutex_unlock(&c->lock);
  return job ? job->decode : NULL;
}

static void *work(void *argument) {
  crew *c = argument;
  vk_part part;
  vk_sink sink;
  vk_error error;
  omp_set_num_threads(c->cores_each); // for this thread's pipelines
  for (vk_decoder *decode; (decode = take_part(c, &part, &sink));) {
    if (decode(&part, &sink, &error) &&
        (sink.offset == sink.end || vk_fail(&error, "it gives fewer voxels than its header said")))
      continue;
    if (error.cause != VK_INTERRUPTED)
      vk_error_prefix(&error, "cannot read %s: ", part.path);
    report(c, &error);
    if (sink.piece)
      hand_over_piece(&sink);
  }
  return NULL;
}

static bool upload(const crew *c, const piece *pieces, vk_error *error) {
  vk_device *device = c->array.memory->device;
  char *to = c->array.memory->address;
  for (const piece *p = pieces; p; p = p->next)
    if (!device->ops->transfer(device, to + p->offset, p->bytes, p->size, error))
      return false;
  return true;
}

// Holds the lock, except while it copies or waits.
static void serve(crew *c) {
  vk_progress progress = vk_progress_start("reading MiB", vk_mebibytes(c->array.memory->bytes));
  for (size_t sent = 0; c->working > 0 || c->full;) {
    piece *pieces = c->full;
    if (!pieces) {
      pthread_cond_wait(&c->has_full, &c->lock);
      continue;
    }
    c->full = NULL;
    pthread_mutex_unlock(&c->lock);
    vk_error error;
    if (!c->in_place && !c->has_failed && !upload(c, pieces, &error))
      report(c, &error);
    if (!c->is_background)
      vk_progress_update(&progress, vk_mebibytes(sent));
    pthread_mutex_lock(&c->lock);
    for (piece *next; pieces; pieces = next) {
      next = pieces->next;
      sent += pieces->size;
      push(&c->empty, pieces);
      pthread_cond_signal(&c->has_empty);
    }
  }
  vk_progress_finish(&progress);
}

// The device has one staging buffer, so loaders take turns.
static void *run_crew(void *argument) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  crew *c = argument;
  pthread_t threads[MOST_WORKERS];
  size_t started = 0;
  pthread_mutex_lock(&turn);
  pthread_mutex_lock(&c->lock);
  while (started < c->workers && pthread_create(&threads[started], NULL, work, c) == 0)
    c->working = ++started;
  serve(c);
  pthread_mutex_unlock(&c->lock);
  for (size_t i = 0; i < started; i++)
    pthread_join(threads[i], NULL);
  pthread_mutex_unlock(&turn);
  if (started == 0)
    report(c, &(vk_error){VK_FAILED, "cannot start a thread to read with"});
  return NULL;
}

static void share_cores(crew *c) {
  const vk_loader *loader = c->loader;
  size_t room = !c->is_background ? ROOM : c->in_place ? STREAMED_ROOM_ON_CPU : STREAMED_ROOM;
  size_t cores = (size_t)omp_get_max_threads(), parts = vk_least(loader->parts, MOST_WORKERS);
  if (loader->core_bytes)
    cores = vk_least(cores, vk_rows_in(room, loader->core_bytes));
  if (loader->part_bytes && !c->in_place)
    parts = vk_least(parts, vk_rows_in(room, loader->part_bytes));
  c->workers = cores > 1 && parts > 1 ? vk_least(cores, parts) : 1;
  c->cores_each = (int)(cores / c->workers);
  c->part_room = room / c->workers;
}

static crew *hire_crew(vk_loader *loader, bool is_background, vk_error *error) {
  vk_device *device = loader->array->memory->device;
  bool is_full = loader->rows * row_bytes(loader) == loader->array->memory->bytes;
  bool is_ready = ((loader->parts > 0 && is_full) ||
                   vk_fail(error, "the planes that were queued do not fill the volume")) &&
                  vk_array_own(loader->array, error) && device->ops->sync(device, error);
  char *staging = is_ready ? device->ops->staging(device, error) : NULL;
  crew *c = staging ? malloc(sizeof *c) : NULL;
  if (!c) {
    (void)(staging && vk_fail_host_memory(error));
    return NULL;
  }
  *c = (crew){.loader = loader,
              .array = vk_array_share(loader->array),
              .is_background = is_background,
              .in_place = device->target.kind == VK_CPU ? loader->array->memory->address : NULL,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .has_full = PTHREAD_COND_INITIALIZER,
              .has_empty = PTHREAD_COND_INITIALIZER,
              .job = loader->first};
  share_cores(c);
  size_t count = c->workers * PIECES_A_WORKER;
  c->piece_bytes = vk_least(VK_STAGING_BYTES / count / PAGE * PAGE, LARGEST_PIECE);
  for (size_t i = 0; i < count; i++) {
    c->pieces[i].bytes = staging + i * c->piece_bytes;
    push(&c->empty, &c->pieces[i]);
  }
  return c;
}

static bool dismiss_crew(crew *c, vk_error *error) {
  bool ok = !c->has_failed;
  *error = c->error;
  vk_array_free(&c->array);
  free(c);
  return ok;
}

bool vk_loader_run(vk_loader *loader, vk_error *error) {
  crew *c = hire_crew(loader, false, error);
  if (!c)
    return false;
  run_crew(c);
  return dismiss_crew(c, error);
}

bool vk_loader_start(vk_loader *loader, vk_error *error) {
  crew *c = hire_crew(loader, true, error);
  if (!c)
    return false;
  if (pthread_create(&c->thread, NULL, run_crew, c) != 0) {
    dismiss_crew(c, error);
    return vk_fail(error, "cannot start a thread to read with");
  }
  loader->crew = c;
  return true;
}

bool vk_loader_wait(vk_loader *loader, vk_error *error) {
  crew *c = loader->crew;
  if (!c)
    return true;
  loader->crew = NULL;
  pthread_join(c->thread, NULL);
  return dismiss_crew(c, error);
}

void vk_loader_close(vk_loader *loader) {
  vk_error ignored;
  if (loader->crew)
    loader->crew->has_failed = true;
  vk_loader_wait(loader, &ignored);
  for (queued *q = loader->first, *next; q; q = next) {
    next = q->next;
    free(q);
  }
  *loader = (vk_loader){0};
}
