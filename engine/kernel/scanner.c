#include "kernel/scanner.h"

#include "kernel/statement.h"

#include <stdlib.h>

enum { DEEPEST = 256 }; // of braces, #ifs and includes, each

typedef enum { NAMESPACE, LINKAGE, RECORD, CODE } scope_kind;

typedef struct {
  scope_kind kind;
  const char *opening; // just inside its brace
  vk_span name;        // of a namespace
  vk_record record;
  int file;
} scope;

typedef struct {
  int depth, branch; // as they were at the #if
} condition;

typedef struct {
  vk_unit *unit;
  vk_unit_request request;
  vk_mentions *mentions;
  vk_text declared, branches; // arrays of vk_declared, and of the branch that each lies in
  int unstubbed;              // the first declared whose stub is still to be written
  bool failed;

  scope scopes[DEEPEST], next; // `next` is one whose head has been read
  condition conditions[DEEPEST];
  int depth, ifs, includes;
  int branch, last_branch; // each branch of each #if has a number
  bool in_template;
} scanner;

// Where the scanner is in one file.
typedef struct {
  scanner *s;
  int file;
  vk_text *out;
  const char *cursor, *copied;
  int line; // at `copied`
  vk_token token, previous;
} place;

void vk_mark_line(vk_text *text, int line, const char *file) {
  vk_text_printf(text, "#line %d \"", line);
  for (const char *c = file; *c; c++)
    vk_text_printf(text, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", *c != '\n', c);
  vk_text_puts(text, "\"\n");
}

// Copies the text up to `until`, and leaves out the `dropped` characters that follow.
static vk_text *edit(place *p, const char *until, size_t dropped) {
  vk_text_add(p->out, p->copied, (size_t)(until - p->copied));
  p->line += vk_count_lines(p->copied, until);
  p->copied = until + dropped;
  return p->out;
}

// After an addition of several lines.
static void restore_line(place *p) {
  vk_text_printf(p->out, "\n#line %d\n", p->line);
}

// True for what only the manner VK_FULL adds, if this is it.
static bool takes_extra(scanner *s) {
  s->unit->has_extras = true;
  return s->request.manner == VK_FULL;
}

// Scopes ------------------------------------------------------------------------------------------

static scope_kind current_scope(const scanner *s) {
  return s->depth == 0 ? NAMESPACE : s->depth > DEEPEST ? CODE : s->scopes[s->depth - 1].kind;
}

static bool is_within(const scanner *s, scope_kind kind) {
  for (int i = 0; i < s->depth && i < DEEPEST; i++)
    if (s->scopes[i].kind == kind)
      return true;
  return false;
}

static void read_namespace(place *p) {
  const char *cursor = p->cursor, *start = vk_peek_token(cursor).text.start, *end = start;
  vk_token token;
  while ((token = vk_next_token(&cursor)).kind == VK_WORD || vk_token_is(token, ":"))
    end = cursor;
  if (vk_token_is(token, "{"))
    p->s->next = (scope){NAMESPACE, cursor, {start, (size_t)(end - start)}};
}

// A member template cannot have C linkage, so such a struct is declared with C++'s.
static bool leave_c_linkage(place *p, bool has_declarators) {
  bool is_typedef = vk_token_is(p->previous, "typedef");
  bool starts_statement = p->previous.kind == VK_DIRECTIVE || vk_token_among(p->previous, "; { }");
  if (!is_typedef && (has_declarators || !starts_statement))
    return false;
  vk_text_puts(edit(p, (is_typedef ? p->previous : p->token).text.start, 0), "extern \"C++\" ");
  return true;
}

static void read_record(place *p) {
  scanner *s = p->s;
  vk_record record = vk_read_record(p->token);
  if (!record.body || vk_token_is(p->previous, "enum") || p->previous.kind == VK_STRING)
    return;
  bool has_declarators = !vk_token_is(vk_peek_token(vk_skip_brackets(record.body)), ";");
  if ((record.name.size > 0 || has_declarators) && takes_extra(s) &&
      (current_scope(s) == RECORD || !is_within(s, LINKAGE) || leave_c_linkage(p, has_declarators)))
    s->next = (scope){RECORD, record.body, .record = record, .file = p->file};
}

static void open_scope(place *p) {
  scanner *s = p->s;
  scope opened = s->next.opening == p->cursor ? s->next : (scope){CODE};
  if (p->previous.kind == VK_STRING) // extern "C++" is a namespace without a name
    opened.kind = vk_span_is(p->previous.text, "\"C\"") ? LINKAGE : NAMESPACE;
  if (s->depth++ < DEEPEST)
    s->scopes[s->depth - 1] = opened;
}

static void close_scope(place *p) {
  scanner *s = p->s;
  if (current_scope(s) == RECORD && s->scopes[s->depth - 1].file == p->file) {
    vk_text *out = edit(p, p->token.text.start, 0);
    size_t before = out->size;
    vk_describe_record(s->scopes[s->depth - 1].record, out);
    if (!out->failed && strchr(out->data + before, '\n'))
      restore_line(p);
  }
  s->depth -= s->depth > 0;
}

// Kernels and variables ---------------------------------------------------------------------------

static vk_declared *all_declared(const scanner *s) {
  return (vk_declared *)s->declared.data;
}

static int declared_count(const scanner *s) {
  return (int)(s->declared.size / sizeof(vk_declared));
}

static char *qualify(const scanner *s, vk_span name) {
  vk_text full = {0};
  for (int i = 0; i < s->depth; i++)
    if (s->scopes[i].name.size > 0)
      vk_text_printf(&full, "%.*s::", VK_SPAN(s->scopes[i].name));
  vk_text_add(&full, name.start, name.size);
  if (full.failed)
    vk_text_free(&full);
  return full.data;
}

// False for a name that is waiting for its stub already: one body may have two #if'd heads.
static bool is_new(scanner *s, vk_declared *added) {
  for (int i = 0; i < declared_count(s); i++) {
    vk_declared *earlier = &all_declared(s)[i];
    if (strcmp(earlier->name, added->name) != 0)
      continue;
    if (i >= s->unstubbed)
      return false;
    if (added->kind == VK_KERNEL && ((int *)s->branches.data)[i] == s->branch)
      earlier->is_overloaded = added->is_overloaded = true;
  }
  return true;
}

static void declare(scanner *s, vk_declared_kind kind, vk_span name, vk_span parameters) {
  vk_declared added = {kind, qualify(s, name), strndup(parameters.start, parameters.size)};
  s->failed |= !added.name || !added.parameters || s->branches.failed;
  bool is_added = !s->failed && is_new(s, &added);
  if (is_added) {
    bool is_extra = kind == VK_VARIABLE || is_within(s, NAMESPACE);
    added.has_stub = !s->in_template && !added.is_overloaded && (!is_extra || takes_extra(s));
    vk_text_add(&s->branches, &s->branch, sizeof s->branch);
    vk_text_add(&s->declared, &added, sizeof added);
  }
  if (!is_added || s->declared.failed) {
    free(added.name);
    free(added.parameters);
  }
}

static void read_kernel(place *p) {
  vk_kernel_head head = vk_read_kernel_head(p->cursor);
  if (head.name.size > 0)
    declare(p->s, VK_KERNEL, head.name, head.parameters);
}

static void read_variables(place *p) {
  vk_statement statement = vk_read_statement(p->token.text.start, (vk_span){0});
  if (statement.kind != VK_VARIABLES || statement.is_shared || vk_token_is(p->previous, "extern"))
    return;
  for (int i = 0; i < statement.count; i++)
    declare(p->s, statement.is_constant ? VK_CONSTANT : VK_VARIABLE, statement.names[i],
            vk_span_of(""));
}

// A stub goes on the line where its declaration ends, so that an #if covers both. A header may be
// included twice, with other macros, and its stub then serves the first.
static void write_stub(place *p, int number, const vk_declared *declared) {
  vk_text *out = edit(p, p->cursor, 0);
  if (p->file != VK_MAIN_FILE)
    vk_text_printf(out, "\n#ifndef VK_STUB_%d\n#define VK_STUB_%d\n#line %d\n", number, number,
                   p->line);
  vk_text_printf(out, " %s(%d, %s)", declared->kind == VK_KERNEL ? "VK_KERNEL" : "VK_VARIABLE",
                 number, declared->name);
  if (p->file != VK_MAIN_FILE) {
    vk_text_puts(out, "\n#endif");
    restore_line(p);
  }
}

static void end_declaration(place *p) {
  scanner *s = p->s;
  for (; s->unstubbed < declared_count(s); s->unstubbed++) {
    const vk_declared *declared = &all_declared(s)[s->unstubbed];
    if (declared->kind != VK_KERNEL && !vk_token_is(p->token, ";"))
      return; // that brace only closed its initial value
    if (declared->has_stub)
      write_stub(p, s->unstubbed + 1, declared);
  }
}

// Shared memory on the CPU ------------------------------------------------------------------------

// `extern __shared__ T name[];` becomes a pointer to the block's dynamic shared memory.
static void rewrite_dynamic_shared(place *p, vk_token shared) {
  const char *cursor = shared.text.start + shared.text.size;
  vk_token name = {0}, token;
  while ((token = vk_next_token(&cursor)).kind != VK_END && !vk_token_among(token, "[ ;"))
    name = token;
  vk_token close = vk_next_token(&cursor);
  const char *end = strchr(cursor, ';');
  if (!vk_token_is(token, "[") || !vk_token_is(close, "]") || name.kind != VK_WORD || !end)
    return;
  edit(p, p->token.text.start, p->token.text.size);
  vk_text_puts(edit(p, shared.text.start, shared.text.size), "static thread_local");
  vk_text_printf(edit(p, name.text.start, (size_t)(cursor - name.text.start)), "(*const %.*s)",
                 VK_SPAN(name.text));
  vk_text_puts(edit(p, end, 0), " = vk_dynamic_shared()");
  p->cursor = end;
}

// There __shared__ is a storage class, and C++ allows only one.
static void rewrite_storage(place *p) {
  const char *cursor = p->cursor;
  vk_token next = vk_next_token(&cursor);
  while (vk_token_among(next, "volatile __device__"))
    next = vk_next_token(&cursor);
  bool is_shared = vk_token_is(next, "__shared__");
  if (vk_token_is(p->token, "extern") && is_shared)
    rewrite_dynamic_shared(p, next);
  else if (vk_token_is(p->token, "static") && (is_shared || vk_token_is(p->previous, "__shared__")))
    edit(p, p->token.text.start, p->token.text.size);
}

// Files -------------------------------------------------------------------------------------------

static void scan_file(scanner *s, int number, const char *text);

// Each branch of an #if starts from the same depth, though both may open a brace.
static void follow_condition(scanner *s, vk_token name) {
  bool opens = vk_token_among(name, "if ifdef ifndef");
  if (opens && s->ifs++ < DEEPEST)
    s->conditions[s->ifs - 1] = (condition){s->depth, s->branch};
  const condition *current = s->ifs > 0 && s->ifs <= DEEPEST ? &s->conditions[s->ifs - 1] : NULL;
  if (vk_token_is(name, "endif")) {
    s->branch = current ? current->branch : s->branch;
    s->ifs -= s->ifs > 0;
  } else if (opens || vk_token_among(name, "else elif")) {
    s->branch = ++s->last_branch;
    s->depth = current ? current->depth : s->depth;
  }
}

static void follow_directive(place *p) {
  scanner *s = p->s;
  const vk_source *source = &s->request.variant->template->source;
  const char *rest;
  vk_token name = {VK_WORD, vk_directive_name(p->token, &rest)};
  int included = vk_token_is(name, "include") ? vk_source_included(source, rest) : -1;
  if (included >= 0 && s->includes < DEEPEST) {
    scan_file(s, included, source->files[included].text.data);
  } else if (vk_token_is(name, "line")) {
    edit(p, p->cursor, 0);
    p->line = (int)strtol(rest, NULL, 10) - 1;
  } else {
    follow_condition(s, name);
  }
}

static void scan_word(place *p) {
  scanner *s = p->s;
  vk_token token = p->token;
  bool is_outside = current_scope(s) <= LINKAGE;
  if (s->request.for_cpu && vk_token_among(token, "extern static"))
    rewrite_storage(p);
  else if (current_scope(s) == CODE)
    return;
  else if (vk_token_among(token, "struct class union"))
    read_record(p);
  else if (vk_token_is(token, "template"))
    s->in_template = true;
  else if (is_outside && vk_token_is(token, "namespace"))
    read_namespace(p);
  else if (is_outside && vk_token_is(token, "__global__"))
    read_kernel(p);
  else if (is_outside && vk_token_among(token, "__constant__ __device__"))
    read_variables(p);
}

static void scan_token(place *p) {
  scanner *s = p->s;
  if (p->token.kind == VK_DIRECTIVE) {
    follow_directive(p);
  } else if (p->token.kind == VK_WORD) {
    scan_word(p);
  } else if (vk_token_is(p->token, "{")) {
    open_scope(p);
  } else if (vk_token_among(p->token, "} ;")) {
    if (vk_token_is(p->token, "}"))
      close_scope(p);
    s->in_template = false;
    if (current_scope(s) <= LINKAGE)
      end_declaration(p);
  }
}

// Any word that begins with two underscores, but for __global__ and its like, and the barriers.
static bool has_intrinsic(const char *text) {
  for (const char *word = text; (word = strstr(word, "__"));) {
    const char *end = word;
    while (vk_is_name_char(*end))
      end++;
    if (strncmp(word, "__sync", 6) != 0 && (end - word < 4 || strncmp(end - 2, "__", 2) != 0))
      return true;
    word = end;
  }
  return false;
}

// A word in a comment only costs a little time.
static void note_mentions(vk_mentions *mentions, const char *text) {
  mentions->std |= strstr(text, "std::") || strstr(text, "std ::") || strstr(text, "namespace std");
  mentions->surfaces |= strstr(text, "cudaSurfaceObject_t") != NULL;
  mentions->textures |=
      strstr(text, "cudaTextureObject_t") || strstr(text, "tex2D") || strstr(text, "tex3D");
  mentions->intrinsics |= has_intrinsic(text);
  mentions->cudacc |= strstr(text, "__CUDACC__") != NULL;
}

static void scan_file(scanner *s, int number, const char *text) {
  vk_text *out = &s->unit->program.headers[number].text;
  if (out->size > 0 || out->failed)
    return;
  note_mentions(s->mentions, text);
  vk_mark_line(out, 1, s->request.variant->template->source.files[number].name);
  place p = {s, number, out, text, text, 1, .previous = {VK_DIRECTIVE, {"", 0}}};
  s->includes++;
  while ((p.token = vk_next_token(&p.cursor)).kind != VK_END) {
    scan_token(&p);
    p.previous = p.token;
  }
  s->includes--;
  vk_text_puts(edit(&p, p.cursor, 0), "\n");
}

bool vk_scan_unit(vk_unit *unit, vk_unit_request request, const char *filled, vk_mentions *mentions,
                  vk_error *error) {
  const vk_source *source = &request.variant->template->source;
  scanner *s = calloc(1, sizeof *s);
  if (!s)
    return vk_fail_host_memory(error);
  s->unit = unit;
  s->request = request;
  s->mentions = mentions;
  // Those that remain after the main file are included through a macro.
  for (int i = 0; i < source->count; i++)
    scan_file(s, i, i == VK_MAIN_FILE ? filled : source->files[i].text.data);
  unit->declared = all_declared(s);
  unit->count = declared_count(s);
  bool ok = !(s->failed || s->declared.failed) || vk_fail_host_memory(error);
  vk_text_free(&s->branches);
  free(s);
  return ok;
}
