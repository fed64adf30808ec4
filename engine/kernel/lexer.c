#include "kernel/lexer.h"

#include <string.h>

static const char *end_of_line(const char *at) {
  while (*at && *at != '\n')
    at += at[0] == '\\' && at[1] ? 2 : 1;
  return at;
}

// Returns `at` itself if no comment starts there.
static const char *skip_comment(const char *at) {
  if (at[0] == '/' && at[1] == '/')
    return end_of_line(at);
  if (at[0] != '/' || at[1] != '*')
    return at;
  const char *close = strstr(at + 2, "*/");
  return close ? close + 2 : at + strlen(at);
}

static const char *skip_string(const char *at) {
  char quote = *at++;
  while (*at && *at != quote && *at != '\n')
    at += at[0] == '\\' && at[1] ? 2 : 1;
  return at + (*at == quote);
}

static const char *skip_directive(const char *at) {
  while (*at && *at != '\n') {
    const char *after = *at == '"' ? skip_string(at) : skip_comment(at);
    at = after > at ? after : at + (at[0] == '\\' && at[1] ? 2 : 1);
  }
  return at;
}

static const char *skip_word(const char *at) {
  bool is_number = *at >= '0' && *at <= '9'; // which may have 1'000 separators
  while (vk_is_name_char(*at) || (is_number && *at == '\''))
    at++;
  return at;
}

vk_token vk_next_token(const char **cursor) {
  const char *at = *cursor, *before;
  do {
    before = at;
    at = skip_comment(at + strspn(at, " \t\n\r\f\v\\"));
  } while (at != before);
  vk_token_kind kind = VK_MARK;
  const char *end = at + 1;
  if (*at == '\0') {
    kind = VK_END;
    end = at;
  } else if (*at == '#') { // outside a directive, # can only start one
    kind = VK_DIRECTIVE;
    end = skip_directive(at);
  } else if (*at == '"' || *at == '\'') {
    kind = VK_STRING;
    end = skip_string(at);
  } else if (vk_is_name_char(*at)) {
    kind = VK_WORD;
    end = skip_word(at);
  }
  *cursor = end;
  return (vk_token){kind, {at, (size_t)(end - at)}};
}

vk_token vk_next_directive(const char **cursor) {
  vk_token token;
  do
    token = vk_next_token(cursor);
  while (token.kind != VK_DIRECTIVE && token.kind != VK_END);
  return token;
}

vk_token vk_peek_token(const char *cursor) {
  return vk_next_token(&cursor);
}

bool vk_token_is(vk_token token, const char *text) {
  return token.kind != VK_STRING && *token.text.start == *text && vk_span_is(token.text, text);
}

bool vk_token_among(vk_token token, const char *words) {
  for (const char *end; *words; words = end + (*end == ' ')) {
    end = strchrnul(words, ' ');
    if (token.kind != VK_STRING &&
        vk_spans_equal(token.text, (vk_span){words, (size_t)(end - words)}))
      return true;
  }
  return false;
}

const char *vk_skip_brackets(const char *cursor) {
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

vk_span vk_directive_name(vk_token directive, const char **rest) {
  const char *start = directive.text.start + 1;
  start += strspn(start, " \t");
  const char *end = skip_word(start);
  *rest = end + strspn(end, " \t");
  return (vk_span){start, (size_t)(end - start)};
}

int vk_count_lines(const char *from, const char *to) {
  int lines = 0;
  for (; from < to; from++)
    lines += *from == '\n';
  return lines;
}
