#include "kernel/build.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "kernel/hints.h"

#include <stdio.h>
#include <stdlib.h>

enum { TRIM_EVERY = 256 }; // compiles, when precompiling
enum { USUAL_ARCH = 80 };  // which every NVRTC knows

// Change this whenever the same input would give another unit.
static const char UNIT_FORMAT[] = "unit 4";

bool vk_recipe_key(vk_engine *engine, vk_recipe recipe, vk_hash *key, vk_error *error) {
  const vk_source *prelude = vk_engine_prelude(engine, recipe.target.kind, error);
  if (!prelude)
    return false;
  vk_hash parts[] = {
      prelude->hash,
      vk_variant_hash(recipe.variant, recipe.filling),
      vk_compiler_identity(recipe.target, &recipe.variant->template->options),
  };
  *key = vk_hash_add(vk_hash_string((vk_hash){0}, UNIT_FORMAT), parts, sizeof parts);
  *key = vk_hash_string(*key, recipe.instance);
  return true;
}

bool vk_recipe_unit(vk_engine *engine, vk_recipe recipe, vk_manner manner, vk_unit *unit,
                    vk_error *error) {
  const vk_source *prelude;
#pragma omp critical(prelude)
  prelude = vk_engine_prelude(engine, recipe.target.kind, error);
  vk_unit_request request = {
      prelude, recipe.variant, recipe.filling, recipe.instance, recipe.target.kind != VK_CUDA,
      manner};
  return prelude && vk_unit_build(unit, request, error);
}

// The unit is left for the caller to free.
static bool compile_as(vk_engine *engine, vk_recipe recipe, vk_manner manner, vk_unit *unit,
                       vk_image *image, vk_error *error) {
  const vk_template *template = recipe.variant->template;
  char standard[PATH_MAX + 16];
  snprintf(standard, sizeof standard, "%s/standard", engine->templates);
  vk_unit_free(unit);
  if (!vk_recipe_unit(engine, recipe, manner, unit, error))
    return false;
  unit->program.standard = template->source.needs_toolkit ? standard : NULL;
  bool ok = vk_compile(recipe.target, &template->options, &unit->program, image, error);
  unit->program.standard = NULL;
  return ok;
}

// The message is that of the plain manner, in which the least is ours.
static bool compile_somehow(vk_engine *engine, vk_recipe recipe, vk_unit *unit, vk_image *image,
                            vk_error *error) {
  bool ok = compile_as(engine, recipe, VK_FULL, unit, image, error);
  if (!ok && error->cause == VK_FAILED && unit->has_extras)
    ok = compile_as(engine, recipe, VK_PLAIN, unit, image, error);
  vk_error ignored;
  if (!ok && error->cause == VK_FAILED && unit->asks_for_cudacc)
    ok = compile_as(engine, recipe, VK_AS_HOST_CXX, unit, image, &ignored);
  return ok;
}

// Only NVRTC can tell a mistake from what the CPU's prelude lacks.
static void ask_nvrtc(vk_engine *engine, vk_recipe recipe, vk_text *hints) {
  vk_unit unit = {0};
  vk_image image = {0};
  vk_error ignored;
  recipe.target = (vk_target){VK_CUDA, USUAL_ARCH};
  if (!vk_compiler_available(recipe.target, &ignored))
    vk_text_puts(hints, "hint: inline PTX, and the parts of CUDA that docs/cuda.md does not "
                        "list for the CPU, run on the device cuda only\n");
  else if (compile_somehow(engine, recipe, &unit, &image, &ignored))
    vk_text_puts(hints, "hint: NVRTC compiles it, so it uses something that runs on the device "
                        "cuda only\n");
  vk_image_free(&image);
  vk_unit_free(&unit);
}

// Hints come first, as the compiler's log may fill the message.
static void explain(vk_engine *engine, vk_recipe recipe, const vk_unit *unit, vk_error *error) {
  size_t size = strlen(error->message);
  while (size > 0 && error->message[size - 1] == '\n')
    error->message[--size] = '\0';
  vk_text hints = {0};
  if (unit->program.source.size > 0)
    vk_explain_failure(recipe.variant, unit, &hints);
  if (hints.size == 0 && recipe.target.kind != VK_CUDA)
    ask_nvrtc(engine, recipe, &hints);
  vk_error_prefix(error, "%s", vk_text_string(&hints));
  vk_text_free(&hints);
}

static bool compile(vk_engine *engine, vk_recipe recipe, vk_entry *entry, vk_error *error) {
  *entry = (vk_entry){0};
  vk_text_puts(&entry->target, vk_target_format(recipe.target).text);
  vk_variant_describe(recipe.variant, recipe.filling, &entry->label);
  if (*recipe.instance)
    vk_text_printf(&entry->label, " entry=%s", recipe.instance);
  const char *label = vk_text_string(&entry->label), *target = vk_text_string(&entry->target);

  vk_unit unit = {0};
  bool ok = false;
  if (engine->no_compile) {
    vk_error_set(error, VK_NOT_COMPILED, "%s for %s is not in the cache, and --no-compile is on",
                 label, target);
  } else if (!vk_compiler_available(recipe.target, error)) {
    vk_error_prefix(error, "%s for %s is not in the cache, and cannot be compiled: ", label,
                    target);
    error->cause = VK_NOT_COMPILED;
  } else {
    ok = compile_somehow(engine, recipe, &unit, &entry->image, error);
    if (!ok && error->cause == VK_FAILED) {
      explain(engine, recipe, &unit, error);
      vk_error_prefix(error, "cannot compile %s for %s:\n", label, target);
    }
  }
  vk_unit_free(&unit);
  if (ok)
    engine->compiles++;
  else
    vk_entry_free(entry);
  return ok;
}

bool vk_build(vk_engine *engine, vk_recipe recipe, vk_entry *entry, vk_error *error) {
  vk_hash key;
  if (!vk_recipe_key(engine, recipe, &key, error) || !compile(engine, recipe, entry, error))
    return false;
  if (!vk_cache_put(&engine->cache, key, entry, error) &&
      !atomic_exchange(&engine->cache.has_warned, true))
    vk_warn("the kernel cache cannot be written, so each run will compile again: %s",
            error->message);
  return true;
}

bool vk_fetch_or_build(vk_engine *engine, vk_recipe recipe, vk_entry *entry, vk_error *error) {
  vk_hash key;
  return vk_recipe_key(engine, recipe, &key, error) &&
         (vk_cache_get(&engine->cache, key, entry) || vk_build(engine, recipe, entry, error));
}

// Here the entry is the whole point, so a cache that cannot be written is a failure.
static bool precompile_one(vk_engine *engine, vk_recipe recipe, vk_hash key, vk_error *error) {
  vk_entry entry = {0};
  bool is_cached = vk_cache_get(&engine->cache, key, &entry);
  bool ok = is_cached || (compile(engine, recipe, &entry, error) &&
                          vk_cache_add(&engine->cache, key, &entry, error));
  engine->cache_hits += is_cached;
  vk_entry_free(&entry);
  bool is_trim_due = !is_cached && engine->compiles % TRIM_EVERY == 0;
  return ok && (!is_trim_due || vk_cache_trim(&engine->cache, engine->cache.cap, error));
}

typedef struct {
  vk_hash key;
  int index;
} keyed;

static int by_key(const void *a, const void *b) {
  return XXH128_cmp(&((const keyed *)a)->key, &((const keyed *)b)->key);
}

// Many recipes can share one launch-time variant. Returns how many differ, or -1.
static int list_distinct(vk_engine *engine, const vk_recipe *recipes, int count, keyed *list,
                         vk_error *error) {
  for (int i = 0; i < count; i++) {
    list[i].index = i;
    if (!vk_recipe_key(engine, recipes[i], &list[i].key, error) ||
        !(engine->no_compile || vk_compiler_available(recipes[i].target, error)))
      return -1;
  }
  qsort(list, (size_t)count, sizeof *list, by_key);
  int distinct = 0;
  for (int i = 0; i < count; i++)
    if (i == 0 || by_key(&list[i], &list[distinct - 1]) != 0)
      list[distinct++] = list[i];
  return distinct;
}

// Under a cap that is too small, the later entries have pushed out the earlier.
static bool check_kept(vk_engine *engine, const keyed *list, int count, char **failures,
                       vk_error *error) {
  for (int i = 0; i < count; i++) {
    vk_entry entry = {0};
    if (!failures[list[i].index] && !vk_cache_get(&engine->cache, list[i].key, &entry))
      return vk_fail(error,
                     "these variants do not all fit the cache's cap of %s; raise "
                     "VOXKILN_CACHE_SIZE",
                     vk_format_size((double)engine->cache.cap).text);
    vk_entry_free(&entry);
  }
  return true;
}

bool vk_precompile(vk_engine *engine, const vk_recipe *recipes, int count, int jobs,
                   char **failures, vk_error *error) {
  keyed *list = calloc((size_t)count + 1, sizeof *list);
  if (!list)
    return vk_fail_host_memory(error);
  int distinct = list_distinct(engine, recipes, count, list, error), done = 0;
  vk_progress progress = vk_progress_start("compiling", distinct);
#pragma omp parallel for schedule(dynamic) num_threads(jobs)
  for (int i = 0; i < distinct; i++) {
    vk_error own;
    if (!vk_is_interrupted() && !precompile_one(engine, recipes[list[i].index], list[i].key, &own))
      failures[list[i].index] = strdup(own.message);
#pragma omp critical
    vk_progress_update(&progress, ++done);
  }
  vk_progress_finish(&progress);
  bool ok = distinct >= 0 &&
            (engine->compiles == 0 || vk_cache_trim(&engine->cache, engine->cache.cap, error)) &&
            vk_keep_going(error) && check_kept(engine, list, distinct, failures, error);
  free(list);
  return ok;
}
