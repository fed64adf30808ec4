#include "kernel/source.h"

#include "base/file.h"
#include "kernel/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 16 << 20, DEEPEST_INCLUDE = 32 };

typedef struct file {
  const char *name, *folder, *text;
  vk_hash hash;
  const struct file *includer;
  int depth;
} file;

typedef struct {
  vk_source *source;
  vk_source_request request;
  vk_error *error;
} pasting;

// Drops a byte order mark, and makes every line end a line feed.
static bool tidy(const char *name, vk_text *text, vk_error *error) {
  if (!vk_text_check(text, error))
    return false;
  if (strlen(text->data) != text->size)
    return vk_fail(error, "%s is not UTF-8 text; save it as UTF-8", name);
  const char *from = text->data + (strncmp(text->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
  char *to = text->data;
  for (; *from; from++)
    if (from[0] != '\r' || from[1] != '\n')
      *to++ = (char)(*from == '\r' ? '\n' : *from);
  *to = '\0';
  text->size = (size_t)(to - text->data);
  return true;
}

static void emit(pasting *p, const char *from, const char *to, bool is_literal) {
  for (const char *percent; is_literal && p->request.double_percents &&
                            (percent = memchr(from, '%', (size_t)(to - from)));
       from = percent + 1) {
    vk_text_add(&p->source->whole, from, (size_t)(percent - from));
    vk_text_puts(&p->source->whole, "%%");
  }
  vk_text_add(&p->source->whole, from, (size_t)(to - from));
}

static void mark_line(pasting *p, const file *in, int line) {
  vk_text_printf(&p->source->whole, "\n#line %d \"", line);
  for (const char *c = in->name; *c; c++) {
    if (*c == '"' || *c == '\\')
      vk_text_puts(&p->source->whole, "\\");
    if (*c != '\n')
      emit(p, c, c + 1, true);
  }
  vk_text_puts(&p->source->whole, "\"");
}

// The prelude has already declared what kernels use of these.
static bool is_provided(vk_span name) {
  static const char *const headers[] = {
      "assert.h", "float.h",  "limits.h", "math.h",         "stdbool.h",
      "stddef.h", "stdint.h", "stdio.h",  "stdlib.h",       "cassert",
      "cfloat",   "climits",  "cmath",    "cstddef",        "cstdint",
      "cstdio",   "cstdlib",  "cuda.h",   "cuda_runtime.h", "device_launch_parameters.h",
  };
  for (int i = 0; i < VK_COUNT(headers); i++)
    if (vk_span_is(name, headers[i]))
      return true;
  return false;
}

static bool locate(const char *folder, vk_span name, char path[PATH_MAX]) {
  if (!folder)
    return false;
  bool stands_alone = name.start[0] == '/' || !strcmp(folder, ".");
  snprintf(path, PATH_MAX, "%s%s%.*s", stands_alone ? "" : folder, stands_alone ? "" : "/",
           VK_SPAN(name));
  return access(path, F_OK) == 0;
}

static void folder_of(const char *path, char folder[PATH_MAX]) {
  const char *slash = strrchr(path, '/');
  snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - path) : 1, slash ? path : ".");
}

static bool paste(pasting *p, const file *in);

static bool paste_included(pasting *p, const file *includer, const char *path,
                           const vk_text *text) {
  char folder[PATH_MAX];
  folder_of(path, folder);
  file included = {path,       folder,
                   text->data, vk_hash_add((vk_hash){0}, text->data, text->size),
                   includer,   includer->depth + 1};
  for (const file *outer = includer; outer; outer = outer->includer)
    if (XXH128_isEqual(outer->hash, included.hash))
      return true; // a cycle, which its guard would have ended here too
  if (included.depth > DEEPEST_INCLUDE || p->source->whole.size > LARGEST_SOURCE)
    return vk_fail(p->error, "%s: includes go deeper than %d files or beyond %s", path,
                   DEEPEST_INCLUDE, vk_format_size(LARGEST_SOURCE).text);
  // An earlier inclusion may lie in a branch that the compiler skips, so the compiler must decide.
  bool is_once = strstr(text->data, "#pragma once") != NULL;
  unsigned long long guard = included.hash.low64;
  if (is_once)
    vk_text_printf(&p->source->whole, "#ifndef VK_ONCE_%llx\n#define VK_ONCE_%llx", guard, guard);
  bool ok = paste(p, &included);
  if (is_once)
    vk_text_puts(&p->source->whole, "\n#endif");
  return ok;
}

static bool include(pasting *p, const file *includer, const char *operand) {
  bool is_quoted = operand[0] == '"';
  vk_span name = {operand + 1, is_quoted || operand[0] == '<' ? strcspn(operand + 1, "\">\n") : 0};
  char path[PATH_MAX];
  if (name.size == 0 || !((is_quoted && locate(includer->folder, name, path)) ||
                          locate(p->request.library, name, path))) {
    // Only an error if the compiler gets here.
    if (!is_provided(name))
      vk_text_printf(&p->source->whole, "#error cannot find the included file \"%.*s\"",
                     VK_SPAN(name));
    p->source->hash = vk_hash_string(p->source->hash, "absent");
    return true;
  }
  vk_text text = {0};
  bool ok = vk_file_read(path, LARGEST_SOURCE, &text, p->error) && tidy(path, &text, p->error) &&
            paste_included(p, includer, path, &text);
  vk_text_free(&text);
  return ok;
}

static bool ends_branch(vk_span directive) {
  return vk_span_is(directive, "else") || vk_span_is(directive, "elif") ||
         vk_span_is(directive, "endif");
}

static bool paste(pasting *p, const file *in) {
  p->source->hash = vk_hash_add(p->source->hash, &in->hash, sizeof in->hash);
  mark_line(p, in, 1);
  vk_text_puts(&p->source->whole, "\n");
  const char *cursor = in->text, *copied = in->text;
  int line = 1;
  for (vk_token token; (token = vk_next_token(&cursor)).kind != VK_END;) {
    if (token.kind != VK_DIRECTIVE)
      continue;
    const char *operand;
    vk_span name = vk_directive_name(token, &operand);
    bool is_include = vk_span_is(name, "include");
    bool is_once = vk_span_is(name, "pragma") && !strncmp(operand, "once", 4);
    // The compiler may skip a branch with our marks in it, so each branch ends with a fresh one.
    if (!is_include && !is_once && !ends_branch(name))
      continue;
    emit(p, copied, ends_branch(name) ? cursor : token.text.start, in->includer);
    if (is_include && !include(p, in, operand))
      return false;
    line += vk_count_lines(copied, cursor);
    copied = cursor;
    mark_line(p, in, line + 1);
  }
  emit(p, copied, cursor, in->includer);
  return true;
}

bool vk_source_load(vk_source *source, vk_source_request request, vk_error *error) {
  *source = (vk_source){.name = strdup(request.name)};
  if (!source->name)
    return vk_fail_host_memory(error);
  char folder[PATH_MAX];
  folder_of(request.name, folder);
  if (request.text)
    vk_text_puts(&source->own, request.text);
  bool ok = (request.text || vk_file_read(request.name, LARGEST_SOURCE, &source->own, error)) &&
            tidy(request.name, &source->own, error);
  if (ok) {
    file top = {.name = request.name,
                .folder = request.text ? request.folder : folder,
                .text = source->own.data,
                .hash = vk_hash_add((vk_hash){0}, source->own.data, source->own.size)};
    ok = paste(&(pasting){source, request, error}, &top) && vk_text_check(&source->whole, error);
  }
  if (!ok)
    vk_source_free(source);
  return ok;
}

void vk_source_free(vk_source *source) {
  free(source->name);
  vk_text_free(&source->own);
  vk_text_free(&source->whole);
  *source = (vk_source){0};
}
