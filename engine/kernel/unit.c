#include "kernel/unit.h"

#include "kernel/lexer.h"

enum { DEEPEST_IF = 64 };

typedef struct {
  vk_unit *unit;
  bool for_cpu;
  const char *cursor, *copied; // in unit->filled
  vk_token token, previous;
  int depth; // of braces, not counting extern "C" { }
  int depth_at_if[DEEPEST_IF], ifs;
  bool in_template;
  int unstubbed; // the first declared whose stub is still to be written
} scanner;

static bool is(vk_token token, const char *text) {
  return token.kind != VK_STRING && vk_span_is(token.text, text);
}

static vk_token peek(const char *cursor) {
  return vk_next_token(&cursor);
}

// Each branch of an #if starts from the same depth, though both may open a brace.
static void follow_directive(scanner *s) {
  const char *rest;
  vk_span name = vk_directive_name(s->token, &rest);
  if (name.size >= 2 && !strncmp(name.start, "if", 2)) {
    if (s->ifs < DEEPEST_IF)
      s->depth_at_if[s->ifs] = s->depth;
    s->ifs++;
  } else if (s->ifs > 0 && vk_span_is(name, "endif")) {
    s->ifs--;
  } else if (s->ifs > 0 && s->ifs <= DEEPEST_IF &&
             (vk_span_is(name, "else") || vk_span_is(name, "elif"))) {
    s->depth = s->depth_at_if[s->ifs - 1];
  }
}

// Copies the filled text up to `until`, and leaves out the `dropped` characters that follow.
static vk_text *edit(scanner *s, const char *until, size_t dropped) {
  vk_text_add(&s->unit->text, s->copied, (size_t)(until - s->copied));
  s->copied = until + dropped;
  return &s->unit->text;
}

// From just inside an opening bracket of any kind to just past its partner.
static const char *skip_brackets(const char *cursor) {
  for (int depth = 1; depth > 0;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END)
      break;
    if (token.kind == VK_MARK)
      depth +=
          (strchr("([{", *token.text.start) != NULL) - (strchr(")]}", *token.text.start) != NULL);
  }
  return cursor;
}

static void declare(scanner *s, vk_declared declared) {
  vk_unit *unit = s->unit;
  declared.has_stub = s->depth == 0 && !s->in_template;
  for (int i = s->unstubbed; i < unit->count; i++) // one body under two #if'd heads
    if (unit->declared[i].name.size == declared.name.size &&
        !memcmp(unit->declared[i].name.start, declared.name.start, declared.name.size))
      return;
  if (unit->count < VK_MAX_DECLARED)
    unit->declared[unit->count++] = declared;
}

// The name is the word before the last parentheses ahead of the body; earlier ones belong to
// attributes such as __launch_bounds__.
static void scan_kernel(scanner *s) {
  vk_declared kernel = {.is_kernel = true};
  vk_token before = s->token;
  for (const char *cursor = s->cursor;;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || is(token, ";"))
      return;
    if (is(token, "{"))
      break;
    if (is(token, "(")) {
      cursor = skip_brackets(cursor);
      if (before.kind == VK_WORD && strncmp(before.text.start, "__", 2) != 0) {
        kernel.name = before.text;
        kernel.parameters =
            (vk_span){token.text.start + 1, (size_t)(cursor - token.text.start - 2)};
      }
    }
    before = token;
  }
  if (kernel.name.size > 0)
    declare(s, kernel);
}

static void scan_constants(scanner *s) {
  vk_token before = s->token;
  bool in_value = false;
  for (const char *cursor = s->cursor; before.kind != VK_END && !is(before, ";");) {
    vk_token token = vk_next_token(&cursor);
    bool ends_name = token.kind == VK_MARK && strchr("[=,;", *token.text.start);
    if (ends_name && before.kind == VK_WORD && !in_value)
      declare(s, (vk_declared){.name = before.text});
    in_value = is(token, "=") || (in_value && !is(token, ","));
    if (token.kind == VK_MARK && strchr("([{", *token.text.start))
      cursor = skip_brackets(cursor);
    if (is(token, "<")) // the commas in Table<int, 4> part no names
      cursor = in_value ? cursor : strchrnul(cursor, '>');
    before = token;
  }
}

// `extern __shared__ T name[];` becomes a pointer to the block's dynamic shared memory.
static void rewrite_dynamic_shared(scanner *s, vk_token shared) {
  const char *cursor = shared.text.start + shared.text.size;
  vk_token name = {0}, token;
  while ((token = vk_next_token(&cursor)).kind != VK_END && !is(token, "[") && !is(token, ";"))
    name = token;
  vk_token close = vk_next_token(&cursor);
  const char *end = strchr(cursor, ';');
  if (!is(token, "[") || !is(close, "]") || name.kind != VK_WORD || !end)
    return;
  edit(s, s->token.text.start, s->token.text.size);
  vk_text_puts(edit(s, shared.text.start, shared.text.size), "static thread_local");
  vk_text_printf(edit(s, name.text.start, (size_t)(cursor - name.text.start)), "(*const %.*s)",
                 VK_SPAN(name.text));
  vk_text_puts(edit(s, end, 0), " = vk_dynamic_shared()");
  s->cursor = end;
}

// On the CPU __shared__ is a storage class, and C++ allows only one.
static void rewrite_storage(scanner *s) {
  const char *cursor = s->cursor;
  vk_token next = vk_next_token(&cursor);
  while (is(next, "volatile") || is(next, "__device__"))
    next = vk_next_token(&cursor);
  if (is(s->token, "extern") && is(next, "__shared__"))
    rewrite_dynamic_shared(s, next);
  else if (is(s->token, "static") && (is(next, "__shared__") || is(s->previous, "__shared__")))
    edit(s, s->token.text.start, s->token.text.size);
}

// Stubs go on the line where their declaration ends: line numbers stay, and an #if covers both.
static void end_declaration(scanner *s) {
  vk_unit *unit = s->unit;
  for (; s->unstubbed < unit->count; s->unstubbed++) {
    const vk_declared *declared = &unit->declared[s->unstubbed];
    if (!declared->is_kernel && !is(s->token, ";"))
      return; // that brace only closed its initial value
    if (declared->has_stub)
      vk_text_printf(edit(s, s->cursor, 0), " %s(%d, %.*s)",
                     declared->is_kernel ? "VK_KERNEL" : "VK_CONSTANT", s->unstubbed,
                     VK_SPAN(declared->name));
  }
}

static void scan_token(scanner *s) {
  vk_token token = s->token;
  if (token.kind == VK_DIRECTIVE) {
    follow_directive(s);
  } else if (is(token, "{")) {
    s->depth += s->previous.kind != VK_STRING;
  } else if (is(token, "}") || is(token, ";")) {
    s->depth -= is(token, "}") && s->depth > 0;
    s->in_template = false;
    if (s->depth == 0)
      end_declaration(s);
  } else if (is(token, "template")) {
    s->in_template = true;
  } else if (is(token, "__global__")) {
    scan_kernel(s);
  } else if (is(token, "__constant__") && !is(s->previous, "extern")) {
    scan_constants(s);
  } else if (s->for_cpu && (is(token, "extern") || is(token, "static")) &&
             peek(s->cursor).kind == VK_WORD) {
    rewrite_storage(s);
  }
}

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
                 "#define VK_WHOLE_WARPS %d\n#define VK_OWN_GRID %d\n",
                 blocks->count == 1 ? only[0] * only[1] * only[2] : 0, is_flat, has_whole_warps,
                 strstr(own, "blockIdx.y") || strstr(own, "blockIdx.z"));
}

bool vk_unit_build(vk_unit *unit, const vk_source *prelude, bool for_cpu, const vk_variant *variant,
                   vk_filling filling, const char *instance, vk_error *error) {
  unit->filled = unit->text = (vk_text){0};
  unit->count = 0;
  vk_variant_fill(variant, filling, variant->template->source.whole.data, &unit->filled);
  if (!vk_text_check(&unit->filled, error))
    return false;

  define_launch(variant->template, &unit->text);
  vk_text_printf(&unit->text, "%s\nVK_LATE(", prelude->whole.data);
  vk_variant_late_fields(variant, filling, &unit->text);
  vk_text_puts(&unit->text, ")");
  scanner s = {unit, for_cpu, .cursor = unit->filled.data, .copied = unit->filled.data};
  while ((s.token = vk_next_token(&s.cursor)).kind != VK_END) {
    scan_token(&s);
    s.previous = s.token;
  }
  vk_text_puts(edit(&s, s.cursor, 0), "\n");
  if (*instance)
    vk_text_printf(&unit->text, "#line 1 \"entry\"\nVK_KERNEL(%d, %s)\n", VK_MAX_DECLARED,
                   instance);
  return vk_text_check(&unit->text, error);
}

void vk_unit_free(vk_unit *unit) {
  vk_text_free(&unit->filled);
  vk_text_free(&unit->text);
}

vk_span vk_parameter_name(vk_span parameters, int index) {
  vk_span name = {"", 0};
  int angles = 0, words = 0;
  for (const char *cursor = parameters.start; cursor && index >= 0;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || cursor > parameters.start + parameters.size)
      break;
    angles += is(token, "<") - is(token, ">");
    if (is(token, "[") || is(token, "("))
      cursor = skip_brackets(cursor);
    else if (is(token, ",") && angles == 0)
      index--;
    else if (index == 0 && token.kind == VK_WORD && words++ > 0) // the first word is its type
      name = token.text;
  }
  return name;
}
