#include "io/pipeline.h"

#include "base/interrupt.h"
#include "base/progress.h"

#include <libdeflate.h>
#include <omp.h>
#include <pthread.h>

enum {
  SLOTS_A_WORKER = 2, // one to work on while the other is taken or put
  MOST_WORKERS = VK_MOST_BLOCKS / SLOTS_A_WORKER,
  MOST_BYTES = 1 << 27, // of the blocks under way, unless one alone has more
};

typedef struct {
  vk_block block;
  bool is_worked;
} slot;

// Block n has slot n % slot_count from when it is taken until it is put.
typedef struct {
  vk_pipeline stages;
  int cores_each;
  size_t slot_count;
  pthread_mutex_t lock; // for all that follows
  pthread_cond_t has_work, has_room;
  size_t taken, begun, put; // how many blocks are that far
  size_t end;               // the count, or the first block that failed
  bool is_putting;
  vk_error error;
  slot slots[VK_MOST_BLOCKS];
} line;

static slot *slot_of(line *l, size_t number) {
  return &l->slots[number % l->slot_count];
}

// This and the next four are called with the lock, which is given up while the stage runs.
static bool pass(line *l, vk_stage *stage, size_t number) {
  vk_error error;
  pthread_mutex_unlock(&l->lock);
  bool ok = vk_keep_going(&error) &&
            (!stage || stage(l->stages.context, &slot_of(l, number)->block, &error));
  pthread_mutex_lock(&l->lock);
  if (!ok && number < l->end) {
    l->end = number;
    l->error = error;
    pthread_cond_signal(&l->has_room);
  }
  return ok;
}

static void take_next(line *l) {
  vk_block *block = &slot_of(l, l->taken)->block;
  block->number = l->taken;
  block->in.size = block->out.size = 0;
  if (pass(l, l->stages.take, l->taken))
    l->taken++;
  pthread_cond_signal(&l->has_work);
}

// One worker puts all that is ready, so the file never waits for a thread to wake.
static void put_ready(line *l) {
  l->is_putting = true;
  while (l->put < l->end && slot_of(l, l->put)->is_worked && pass(l, l->stages.put, l->put)) {
    slot_of(l, l->put++)->is_worked = false;
    pthread_cond_signal(&l->has_room);
  }
  l->is_putting = false;
}

static void work_on_next(line *l) {
  size_t number = l->begun++;
  bool ok = pass(l, l->stages.work, number);
  slot_of(l, number)->is_worked = ok;
  if (!l->is_putting)
    put_ready(l);
}

// Until every block is put. Without workers it does their part too.
static void feed(line *l, bool has_workers) {
  const vk_pipeline *s = &l->stages;
  vk_progress progress =
      s->label ? vk_progress_start(s->label, vk_mebibytes(s->bytes)) : (vk_progress){0};
  while (l->put < l->end) {
    if (l->taken < vk_least(l->end, l->put + l->slot_count))
      take_next(l);
    else if (has_workers)
      pthread_cond_wait(&l->has_room, &l->lock);
    else
      work_on_next(l);
    vk_progress_update(&progress, vk_mebibytes(s->bytes / s->count * l->put));
  }
  vk_progress_finish(&progress);
}

static void *work(void *argument) {
  line *l = argument;
  omp_set_num_threads(l->cores_each); // for this thread only
  pthread_mutex_lock(&l->lock);
  while (l->begun < l->end)
    if (l->begun < l->taken)
      work_on_next(l);
    else
      pthread_cond_wait(&l->has_work, &l->lock);
  pthread_mutex_unlock(&l->lock);
  return NULL;
}

bool vk_pipeline_run(vk_pipeline pipeline, vk_error *error) {
  if (pipeline.count == 0)
    return true;
  size_t cores = (size_t)omp_get_max_threads(), started = 0;
  size_t held = pipeline.holds_little ? VK_PIECE : pipeline.bytes / pipeline.count + 1;
  size_t most = vk_least(vk_rows_in(MOST_BYTES, held), pipeline.count);
  size_t workers = vk_least(vk_least(cores, most), pipeline.work ? MOST_WORKERS : 2);
  line l = {.stages = pipeline,
            .cores_each = (int)(cores / workers),
            .slot_count = workers > 1 ? vk_least(workers * SLOTS_A_WORKER, most) : 1,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .has_work = PTHREAD_COND_INITIALIZER,
            .has_room = PTHREAD_COND_INITIALIZER,
            .end = pipeline.count};
  pthread_t threads[MOST_WORKERS];
  while (workers > 1 && started < workers && pthread_create(&threads[started], NULL, work, &l) == 0)
    started++;
  pthread_mutex_lock(&l.lock);
  feed(&l, started > 0);
  pthread_cond_broadcast(&l.has_work);
  pthread_mutex_unlock(&l.lock);
  for (size_t i = 0; i < started; i++)
    pthread_join(threads[i], NULL);
  for (size_t i = 0; i < l.slot_count; i++) {
    vk_text_free(&l.slots[i].block.in);
    vk_text_free(&l.slots[i].block.out);
  }
  if (l.end < pipeline.count)
    *error = l.error;
  return l.end == pipeline.count;
}

bool vk_block_take(vk_block *block, const vk_array *array, size_t offset, size_t size,
                   vk_error *error) {
  char *to = vk_text_extend(&block->in, size);
  return to ? vk_array_read(array, offset, to, size, error) : vk_fail_host_memory(error);
}

void vk_block_swap(vk_block *block) {
  vk_text used = block->in;
  used.size = 0;
  block->in = block->out;
  block->out = used;
}

bool vk_block_deflate(vk_block *block, int level, vk_error *error) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
  size_t most = libdeflate_zlib_compress_bound(NULL, block->in.size);
  char *to = compressor ? vk_text_extend(&block->out, most) : NULL;
  if (to)
    block->out.size =
        libdeflate_zlib_compress(compressor, block->in.data, block->in.size, to, most);
  libdeflate_free_compressor(compressor);
  vk_block_swap(block);
  return to || vk_fail_host_memory(error);
}

bool vk_inflate(vk_span packed, void *to, size_t size) {
  struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
  bool is_gzip = packed.size > 0 && packed.start[0] == 0x1f; // zlib's wrapper never starts so
  bool ok =
      decoder && (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                     decoder, packed.start, packed.size, to, size, NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(decoder);
  return ok;
}
