#include "kernel/unit.h"

#include "kernel/scanner.h"

#include <stdio.h>
#include <stdlib.h>

// What templates/include/threads.cuh may assume of every launch.
static void define_launch(const vk_template *template, vk_text *text) {
  const vk_blocks *blocks = &template->blocks;
  bool is_flat = blocks->count > 0, has_whole_warps = is_flat;
  for (int i = 0; i < blocks->count; i++) {
    const unsigned *size = blocks->sizes[i];
    is_flat &= size[1] * size[2] == 1;
    has_whole_warps &= size[0] * size[1] * size[2] % 32 == 0;
  }
  const unsigned *only = blocks->sizes[0];
  const char *own = template->source.own.data;
  vk_text_printf(text,
                 "#define VK_BLOCK_THREADS %u\n#define VK_FLAT_BLOCK %d\n"
                 "#define VK_WHOLE_WARPS %d\n#define VK_OWN_GRID %d\n#define VK_SLICED %d\n",
                 blocks->count == 1 ? only[0] * only[1] * only[2] : 0, is_flat, has_whole_warps,
                 strstr(own, "blockIdx.y") || strstr(own, "blockIdx.z"), template->options.sliced);
}

// The parts of the prelude that few templates need are not compiled for the others.
static void define_needs(vk_unit_request request, vk_mentions mentions, vk_text *text) {
  bool needs_toolkit = request.variant->template->source.needs_toolkit;
  vk_text_printf(text,
                 "#define VK_NEEDS_TOOLKIT %d\n#define VK_NEEDS_STD %d\n"
                 "#define VK_NEEDS_TEXTURES %d\n#define VK_NEEDS_SURFACES %d\n"
                 "#define VK_NEEDS_INTRINSICS %d\n",
                 needs_toolkit, mentions.std || needs_toolkit, mentions.textures, mentions.surfaces,
                 mentions.intrinsics);
  if (request.for_cpu && request.manner != VK_AS_HOST_CXX)
    vk_text_puts(text, "#define __CUDACC__ 1\n");
}

// The user's macros come after the prelude, which they could otherwise spoil.
static void write_source(vk_unit *unit, vk_unit_request request, vk_mentions mentions) {
  const vk_source *source = &request.variant->template->source;
  const vk_header *headers = unit->program.headers;
  vk_text *text = &unit->program.source;
  define_launch(request.variant->template, text);
  define_needs(request, mentions, text);
  vk_text_printf(text, "%sVK_LATE(", vk_text_string(&headers[source->count + VK_MAIN_FILE].text));
  vk_variant_late_fields(request.variant, request.filling, text);
  vk_text_printf(text, ")\n%s#ifdef NDEBUG\n#undef assert\n#define assert(x) ((void)0)\n#endif\n%s",
                 vk_text_string(&headers[VK_PREAMBLE].text),
                 vk_text_string(&headers[VK_MAIN_FILE].text));
  if (*request.instance)
    vk_text_printf(text, "#line 1 \"entry\"\nVK_KERNEL(0, %s)\n", request.instance);
}

static void name_headers(vk_program *program, const vk_source *source) {
  for (int i = 0; i < source->count; i++)
    snprintf(program->headers[program->count++].name, sizeof program->headers->name, "%s%d",
             source->prefix, i);
}

// The template's files, the prelude's, and for the Toolkit's sake the C library's.
static bool make_headers(vk_program *program, vk_unit_request request, vk_error *error) {
  const vk_source *source = &request.variant->template->source, *prelude = request.prelude;
  int empties = 0;
  while (source->needs_toolkit && !request.for_cpu && vk_libc_headers[empties])
    empties++;
  program->headers = calloc((size_t)source->count + (size_t)prelude->count + (size_t)empties,
                            sizeof *program->headers);
  if (!program->headers)
    return vk_fail_host_memory(error);
  name_headers(program, source);
  name_headers(program, prelude);
  for (int i = 0; i < prelude->count; i++) {
    vk_text *text = &program->headers[source->count + i].text;
    vk_mark_line(text, 1, prelude->files[i].name);
    vk_text_printf(text, "%s\n", prelude->files[i].text.data);
  }
  for (int i = 0; i < empties; i++)
    snprintf(program->headers[program->count++].name, sizeof program->headers->name, "%s",
             vk_libc_headers[i]);
  return true;
}

bool vk_unit_build(vk_unit *unit, vk_unit_request request, vk_error *error) {
  const vk_source *source = &request.variant->template->source;
  *unit = (vk_unit){.program.instance = request.instance};
  vk_text filled = {0};
  vk_mentions mentions = {0};
  vk_variant_fill(request.variant, request.filling, source->files[VK_MAIN_FILE].text.data, &filled);
  bool ok = vk_text_check(&filled, error) && make_headers(&unit->program, request, error) &&
            vk_scan_unit(unit, request, vk_text_string(&filled), &mentions, error);
  vk_text_free(&filled);
  if (!ok)
    return false;
  unit->program.seems_small = !mentions.textures && !mentions.surfaces && !source->needs_toolkit;
  unit->asks_for_cudacc = request.for_cpu && mentions.cudacc;
  write_source(unit, request, mentions);
  for (int i = 0; i < unit->program.count; i++)
    if (!vk_text_check(&unit->program.headers[i].text, error))
      return false;
  return vk_text_check(&unit->program.source, error);
}

void vk_declared_free(vk_declared *declared, int count) {
  for (int i = 0; i < count; i++) {
    free(declared[i].name);
    free(declared[i].parameters);
  }
  free(declared);
}

void vk_unit_free(vk_unit *unit) {
  for (int i = 0; i < unit->program.count; i++)
    vk_text_free(&unit->program.headers[i].text);
  free(unit->program.headers);
  vk_text_free(&unit->program.source);
  vk_declared_free(unit->declared, unit->count);
  *unit = (vk_unit){0};
}
