#include "kernel/hints.h"

#include "kernel/lexer.h"

#include <stdlib.h>

static const char HOST_CALLS[] =
    "cudaMalloc cudaMemcpy cudaFree cudaMemset cudaDeviceSynchronize "
    "cudaMemcpyToSymbol cudaGetLastError cudaError_t cudaStream_t cout";

static bool is_host_code(vk_token token, vk_token next) {
  return vk_token_among(token, HOST_CALLS) || !strncmp(token.text.start, "<<<", 3) ||
         (vk_token_is(token, "int") && vk_token_is(next, "main"));
}

static bool is_texture_reference(vk_token token, vk_token next) {
  return vk_token_among(token, "texture surface") && vk_token_is(next, "<");
}

// The unit's files open with a #line, and may have more.
static int line_at(const char *text, const char *at) {
  const char *cursor = text, *counted = text, *rest;
  int line = 0;
  for (vk_token token; (token = vk_next_directive(&cursor)).kind != VK_END && cursor <= at;)
    if (vk_span_is(vk_directive_name(token, &rest), "line")) {
      line = (int)strtol(rest, NULL, 10) - 1;
      counted = cursor;
    }
  return line + vk_count_lines(counted, at);
}

static void hint_at_first(const vk_source *source, const vk_unit *unit,
                          bool (*is_meant)(vk_token, vk_token), const char *hint, vk_text *hints) {
  for (int i = 0; i < source->count; i++) {
    const char *text = unit->program.headers[i].text.data, *cursor = text;
    for (vk_token token; (token = vk_next_token(&cursor)).kind != VK_END;)
      if (is_meant(token, vk_peek_token(cursor))) {
        vk_text_printf(hints, "hint: %s:%d %s\n", source->files[i].name,
                       line_at(text, token.text.start), hint);
        return;
      }
  }
}

void vk_explain_failure(const vk_variant *variant, const vk_unit *unit, vk_text *hints) {
  const vk_template *template = variant->template;
  hint_at_first(&template->source, unit, is_host_code,
                "has host code or a launch. A template holds device code only, and one kernel "
                "cannot launch another: allocate and launch from Lua",
                hints);
  hint_at_first(&template->source, unit, is_texture_reference,
                "has a texture or surface reference, which CUDA 12 removed. Make it an argument of "
                "the type cudaTextureObject_t or cudaSurfaceObject_t, and pass a vox.texture",
                hints);
  for (int i = 0; i < template->parameter_count; i++)
    if (template->parameters[i].may_be_code && !variant->values[i].is_set)
      vk_text_printf(hints, "hint: %s:%d has %%(%s), but there is no value for %s in params\n",
                     template->source.name, template->parameters[i].line,
                     template->parameters[i].name, template->parameters[i].name);
}

// Lockstep ----------------------------------------------------------------------------------------

// The variable of the declaration that goes on at `cursor`.
static vk_span declared_name(const char *cursor) {
  vk_span name = {0};
  vk_token token;
  while ((token = vk_next_token(&cursor)).kind != VK_END && !vk_token_among(token, "[ = , ; ( )"))
    name = token.kind == VK_WORD ? token.text : name;
  return name;
}

static bool is_barrier(vk_token token) {
  return token.kind == VK_WORD && memmem(token.text.start, token.text.size, "sync", 4);
}

// `name[index + ...`, with the cursor past the name. Returns the index, or nothing.
static vk_span index_of_neighbour(const char *cursor) {
  if (!vk_token_is(vk_next_token(&cursor), "["))
    return (vk_span){0};
  const char *start = vk_peek_token(cursor).text.start, *end = start;
  vk_token token;
  while ((token = vk_next_token(&cursor)).kind == VK_WORD || vk_token_is(token, "."))
    end = cursor;
  return (vk_span){start, vk_token_among(token, "+ - ^") ? (size_t)(end - start) : 0};
}

// `[index] =` or `[index] +=`, with the cursor past the name.
static bool is_store(const char *cursor, vk_span index) {
  if (!vk_token_is(vk_next_token(&cursor), "["))
    return false;
  cursor = vk_peek_token(cursor).text.start;
  if (strncmp(cursor, index.start, index.size) != 0)
    return false;
  cursor += index.size;
  if (!vk_token_is(vk_next_token(&cursor), "]"))
    return false;
  const char *sign = vk_peek_token(cursor).text.start;
  return *sign == '=' ? sign[1] != '=' : *sign && strchr("+-*|&^", *sign) && sign[1] == '=';
}

// Whether the statement at `cursor` or the next stores to name[index], and no barrier follows.
static bool stores_unguarded(const char *cursor, vk_span name, vk_span index) {
  bool has_stored = false;
  for (int statements = 0; statements < 2;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || is_barrier(token))
      return has_stored && token.kind == VK_END;
    has_stored |= vk_spans_equal(token.text, name) && is_store(cursor, index);
    statements += vk_token_is(token, ";");
  }
  return has_stored;
}

// Where a thread reads a neighbour's element of `name` and stores its own, with no barrier.
static const char *find_lockstep(const char *cursor, vk_span name) {
  const char *statement = cursor;
  for (vk_token token; (token = vk_next_token(&cursor)).kind != VK_END;) {
    statement = vk_token_among(token, "; { }") ? cursor : statement;
    vk_span index = vk_spans_equal(token.text, name) ? index_of_neighbour(cursor) : (vk_span){0};
    if (index.size > 0 && stores_unguarded(statement, name, index))
      return token.text.start;
  }
  return NULL;
}

void vk_warn_of_lockstep(const vk_variant *variant, const vk_unit *unit) {
  const vk_source *source = &variant->template->source;
  for (int i = 0; i < source->count; i++) {
    const char *text = unit->program.headers[i].text.data, *at = NULL;
    const char *cursor = strstr(text, "volatile") ? text : "";
    for (vk_token token; !at && (token = vk_next_token(&cursor)).kind != VK_END;)
      at = vk_token_is(token, "volatile") ? find_lockstep(cursor, declared_name(cursor)) : NULL;
    if (at)
      vk_warn_once("%s:%d: this volatile memory relies on a warp's threads running in step. On the "
                   "CPU they do not, so the result may be wrong; put __syncwarp() between each "
                   "read and write, or use __shfl_down_sync",
                   source->files[i].name, line_at(text, at));
  }
}
