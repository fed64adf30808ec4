#include "kernel/statement.h"

#include <string.h>

static const char ATTRIBUTES[] = "alignas __align__ __attribute__ __declspec decltype __typeof__";

static vk_span span_between(const char *from, const char *to) {
  return (vk_span){from, (size_t)(to - from)};
}

// From just inside a `<`.
static const char *skip_angles(const char *cursor) {
  for (int depth = 1; depth > 0;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || vk_token_among(token, "; {"))
      return token.text.start;
    depth += vk_token_is(token, "<") - vk_token_is(token, ">");
    cursor = vk_token_is(token, "(") ? vk_skip_brackets(cursor) : cursor;
  }
  return cursor;
}

// To the `,` or `;` that ends a variable's initial value.
static const char *skip_value(const char *cursor) {
  for (;;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || vk_token_among(token, ", ; }"))
      return token.text.start;
    cursor = vk_token_among(token, "( [ {") ? vk_skip_brackets(cursor) : cursor;
  }
}

// Past a `;`, or past a body and the initialisers before it.
static const char *skip_definition(const char *cursor) {
  for (;;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || vk_token_is(token, ";"))
      return cursor;
    cursor = vk_token_among(token, "( [ {") ? vk_skip_brackets(cursor) : cursor;
    if (vk_token_is(token, "{") && !vk_token_among(vk_peek_token(cursor), ", {"))
      return cursor;
  }
}

static bool is_lone_colon(vk_token token) {
  return vk_token_is(token, ":") && token.text.start[1] != ':' && token.text.start[-1] != ':';
}

// Past the tag of a struct or an enum, and its body if it has one.
static const char *skip_tagged_type(vk_token keyword) {
  const char *cursor = keyword.text.start + keyword.text.size;
  vk_token next = vk_next_token(&cursor);
  vk_record record = vk_read_record(vk_token_among(next, "class struct") ? next : keyword);
  return record.body ? vk_skip_brackets(record.body) : cursor;
}

static vk_statement ending_as(vk_statement statement, vk_statement_kind kind, vk_token token) {
  statement.kind = kind;
  statement.end = token.text.start;
  return statement;
}

vk_statement vk_read_statement(const char *cursor, vk_span own_name) {
  vk_statement s = {VK_VARIABLES};
  vk_span word = {0}; // that may turn out to be a name
  for (int words = 0;;) {
    vk_token token = vk_next_token(&cursor);
    s.is_constant |= vk_token_is(token, "__constant__");
    s.is_shared |= vk_token_is(token, "__shared__");
    s.is_static |= vk_token_is(token, "static");
    if (vk_token_among(token, ATTRIBUTES)) {
      cursor = vk_next_token(&cursor).kind == VK_END ? cursor : vk_skip_brackets(cursor);
      words += vk_token_among(token, "decltype __typeof__");
    } else if (vk_token_among(token, "struct class union enum")) {
      cursor = skip_tagged_type(token);
      word = (vk_span){0};
      words++;
    } else if (vk_token_among(token, "operator ~")) {
      return ending_as(s, VK_FUNCTION, token);
    } else if (token.kind == VK_WORD) {
      word = token.text;
      words++;
    } else if (vk_token_is(token, "(")) {
      bool is_macro = words < 2 && !vk_spans_equal(word, own_name);
      bool is_pointer = vk_token_is(vk_peek_token(cursor), "*");
      return ending_as(s, is_macro || is_pointer ? VK_UNREADABLE : VK_FUNCTION, token);
    } else if (vk_token_is(token, "<")) {
      cursor = skip_angles(cursor);
    } else if (vk_token_is(token, "&")) {
      s.kind = VK_UNREADABLE; // unless it turns out to be a function's result
    } else if (token.kind != VK_MARK || is_lone_colon(token) || vk_token_is(token, "}")) {
      return ending_as(s, VK_UNREADABLE, token);
    } else if (vk_token_among(token, "[ = , ; {")) {
      if (word.size > 0 && (words < 2 || s.count == VK_MAX_DECLARATORS))
        return ending_as(s, VK_UNREADABLE, token);
      if (word.size > 0)
        s.names[s.count++] = word;
      word = (vk_span){0};
      s.end = cursor;
      if (vk_token_is(token, ";"))
        return s;
      cursor = vk_token_among(token, "[ {") ? vk_skip_brackets(cursor)
               : vk_token_is(token, "=")    ? skip_value(cursor)
                                            : cursor;
    }
  }
}

// The name is the word before the last parentheses ahead of the body; earlier ones belong to
// attributes such as __launch_bounds__.
vk_kernel_head vk_read_kernel_head(const char *cursor) {
  vk_kernel_head head = {0};
  vk_token before = {VK_END, {"", 0}};
  for (vk_span name = {0};;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || vk_token_is(token, ";"))
      return (vk_kernel_head){0};
    if (vk_token_is(token, "{"))
      return head;
    if (token.kind == VK_WORD) {
      bool is_qualified =
          name.start && name.start + name.size + 2 == token.text.start && vk_token_is(before, ":");
      name = is_qualified ? span_between(name.start, cursor) : token.text;
    } else if (vk_token_is(token, "(")) {
      cursor = vk_skip_brackets(cursor);
      if (before.kind == VK_WORD && strncmp(before.text.start, "__", 2) != 0)
        head = (vk_kernel_head){name, span_between(token.text.start + 1, cursor - 1)};
    }
    before = token;
  }
}

vk_record vk_read_record(vk_token keyword) {
  vk_record record = {.is_union = vk_token_is(keyword, "union")};
  for (const char *cursor = keyword.text.start + keyword.text.size;;) {
    vk_token token = vk_next_token(&cursor);
    if (vk_token_among(token, ATTRIBUTES)) {
      cursor = vk_next_token(&cursor).kind == VK_END ? cursor : vk_skip_brackets(cursor);
    } else if (token.kind == VK_WORD) {
      record.name = record.bases.start || vk_token_is(token, "final") ? record.name : token.text;
    } else if (vk_token_is(token, "<")) {
      cursor = skip_angles(cursor);
    } else if (is_lone_colon(token)) {
      record.bases.start = cursor;
    } else if (vk_token_is(token, "{")) {
      record.bases.size = record.bases.start ? (size_t)(token.text.start - record.bases.start) : 0;
      record.body = cursor;
      return record;
    } else if (!vk_token_is(token, ":") && !(record.bases.start && vk_token_is(token, ","))) {
      return record;
    }
  }
}

// A record's fields -------------------------------------------------------------------------------

static bool list_bases(vk_span bases, vk_text *out) {
  const char *cursor = bases.start, *start = cursor;
  while (bases.size > 0) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END || vk_token_among(token, "private protected virtual"))
      return false;
    start = vk_token_is(token, "public") ? cursor : start;
    cursor = vk_token_is(token, "<") ? skip_angles(cursor) : cursor;
    if (!vk_token_among(token, ", {"))
      continue;
    vk_text_printf(out, " VK_BASE(%.*s)", VK_SPAN(span_between(start, token.text.start)));
    if (vk_token_is(token, "{"))
      break;
    start = cursor;
  }
  return true;
}

// The fields of an #if are listed under a copy of it.
static bool copy_condition(vk_token directive, int *open, vk_text *out) {
  const char *rest;
  vk_token name = {VK_WORD, vk_directive_name(directive, &rest)};
  if (vk_token_among(name, "define undef pragma line error warning"))
    return true;
  *open += vk_token_among(name, "if ifdef ifndef");
  if (*open == 0 || vk_token_is(name, "include"))
    return false;
  *open -= vk_token_is(name, "endif");
  vk_text_printf(out, "\n%.*s\n", VK_SPAN(directive.text));
  return true;
}

static bool list_fields(vk_record record, bool overlap, int depth, vk_text *out);

// Returns where the next member starts, or NULL if this one cannot be read.
static const char *list_member(vk_token first, vk_span own_name, bool overlap, int depth,
                               vk_text *out) {
  if (vk_token_among(first, "using typedef friend template static_assert"))
    return skip_definition(first.text.start);
  vk_record inner = vk_token_among(first, "struct union") ? vk_read_record(first) : (vk_record){0};
  const char *after = inner.body && inner.name.size == 0 ? vk_skip_brackets(inner.body) : NULL;
  if (after && vk_token_is(vk_peek_token(after), ";"))
    return list_fields(inner, overlap, depth + 1, out) ? after : NULL;
  vk_statement statement = vk_read_statement(first.text.start, own_name);
  if (statement.kind == VK_FUNCTION)
    return skip_definition(statement.end);
  for (int i = 0; i < statement.count && !statement.is_static; i++)
    vk_text_printf(out, " VK_FIELD(%.*s, %d)", VK_SPAN(statement.names[i]), overlap);
  return statement.kind == VK_VARIABLES ? statement.end : NULL;
}

static bool list_fields(vk_record record, bool overlap, int depth, vk_text *out) {
  int open = 0;
  for (const char *cursor = record.body; cursor && depth < 8;) {
    vk_token token = vk_next_token(&cursor);
    if (vk_token_is(token, "}"))
      return open == 0;
    if (token.kind == VK_END || vk_token_is(token, "virtual") ||
        (token.kind == VK_DIRECTIVE && !copy_condition(token, &open, out)))
      return false;
    if (token.kind != VK_DIRECTIVE && !vk_token_among(token, "; : public private protected"))
      cursor = list_member(token, record.name, overlap || record.is_union, depth, out);
  }
  return false;
}

void vk_describe_record(vk_record record, vk_text *out) {
  vk_text fields = {0};
  if (!list_bases(record.bases, &fields) || !list_fields(record, false, 0, &fields))
    vk_text_puts(out, record.bases.size > 0 ? " VK_NO_FIELDS " : "");
  else if (fields.size > 0)
    vk_text_printf(out, " VK_FIELDS {%s } ", fields.data);
  out->failed |= fields.failed;
  vk_text_free(&fields);
}

vk_span vk_parameter_name(const char *parameters, int index) {
  vk_span name = {"", 0};
  int words = 0;
  for (const char *cursor = parameters; cursor && index >= 0;) {
    vk_token token = vk_next_token(&cursor);
    if (token.kind == VK_END)
      break;
    if (vk_token_among(token, "[ ("))
      cursor = vk_skip_brackets(cursor);
    else if (vk_token_is(token, "<"))
      cursor = skip_angles(cursor);
    else if (vk_token_is(token, "="))
      cursor = skip_value(cursor);
    else if (vk_token_is(token, ","))
      index--;
    else if (index == 0 && token.kind == VK_WORD && words++ > 0) // the first word is its type
      name = token.text;
  }
  return name;
}
