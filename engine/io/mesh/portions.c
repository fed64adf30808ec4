#include "io/mesh/portions.h"

#include "io/mesh/builder.h"
#include "io/pipeline.h"

#include <omp.h>
#include <string.h>

enum { PORTION_RECORDS = 1 << 17 }; // so many that few of an STL portion's corners are in another

typedef struct {
  vk_records records;
  vk_scanner *scanner;
  vk_mesh *mesh;
  const char *next, *end; // of the file, from the portion that is to be taken
  size_t done;
  bool has_failed_to_merge;
  vk_portion portions[VK_MOST_BLOCKS];
} reading;

static vk_portion *portion_of(reading *r, const vk_block *block) {
  return &r->portions[block->number % VK_MOST_BLOCKS];
}

static void empty(vk_portion *portion) {
  vk_mesh_free(&portion->mesh);
  vk_text_free(&portion->notes);
}

// NULL if the file is too short.
static const char *guess_end(const reading *r) {
  size_t bytes = r->records.bytes * PORTION_RECORDS;
  const char *at = bytes <= (size_t)(r->end - r->next) ? r->next + bytes : NULL;
  for (size_t i = 0; at && i < r->records.lines * PORTION_RECORDS; i++) {
    const char *line_end = memchr(at, '\n', (size_t)(r->end - at));
    at = line_end ? line_end + 1 : NULL;
  }
  return at;
}

static bool take(void *context, vk_block *block, vk_error *error) {
  reading *r = context;
  vk_portion *portion = portion_of(r, block);
  *portion = (vk_portion){{r->next, r->end}, guess_end(r), PORTION_RECORDS};
  memcpy(portion->mesh.shift, r->mesh->shift, sizeof r->mesh->shift);
  r->next = portion->end;
  return portion->end || vk_fail(error, "less than a portion is left");
}

static bool work(void *context, vk_block *block, vk_error *error) {
  reading *r = context;
  vk_portion own = *portion_of(r, block); // neighbours would share their cache lines
  bool ok = r->records.read(r->records.context, &own, error) && vk_text_check(&own.notes, error) &&
            (own.scanner.at == own.end || vk_fail(error, "the guess was wrong"));
  *portion_of(r, block) = own;
  return ok;
}

static bool put(void *context, vk_block *block, vk_error *error) {
  reading *r = context;
  vk_portion *portion = portion_of(r, block);
  r->has_failed_to_merge = r->records.merge ? !r->records.merge(r->records.context, portion, error)
                                            : !vk_mesh_append(r->mesh, &portion->mesh, error);
  r->scanner->at = portion->end;
  r->scanner->line += portion->scanner.line;
  r->done += portion->count;
  empty(portion);
  return !r->has_failed_to_merge;
}

bool vk_read_portions(vk_records records, vk_scanner *scanner, vk_mesh *mesh, size_t *done,
                      vk_error *error) {
  size_t most = vk_least(records.count, (size_t)(scanner->end - scanner->at)) / PORTION_RECORDS;
  *done = 0;
  if (most < 2 || omp_get_max_threads() < 2)
    return true;
  reading r = {records, scanner, mesh, scanner->at, scanner->end};
  vk_pipeline pipeline = {take, work, put, &r, most, .holds_little = true};
  bool is_whole = vk_pipeline_run(pipeline, error);
  for (size_t i = 0; i < VK_MOST_BLOCKS; i++)
    empty(&r.portions[i]);
  *done = r.done;
  return is_whole || !(r.has_failed_to_merge || error->cause == VK_INTERRUPTED);
}
