// Just enough of C++'s tokens to find directives and declarations, and never inside a comment or
// a string.
#pragma once

#include "base/text.h"

typedef enum { VK_END, VK_WORD, VK_MARK, VK_STRING, VK_DIRECTIVE } vk_token_kind;

typedef struct {
  vk_token_kind kind;
  vk_span text; // a directive's whole line; one character for a mark
} vk_token;

// Reads the token at `*cursor` in NUL-terminated text, and moves past it.
vk_token vk_next_token(const char **cursor);

vk_token vk_next_directive(const char **cursor);
vk_token vk_peek_token(const char *cursor);
bool vk_token_is(vk_token token, const char *text);     // never true of a string
bool vk_token_among(vk_token token, const char *words); // which are parted by spaces

// From just inside an opening bracket of any kind to just past its partner.
const char *vk_skip_brackets(const char *cursor);

// "include" for `#  include "x"`. `*rest` is set to what follows it, less blanks.
vk_span vk_directive_name(vk_token directive, const char **rest);

int vk_count_lines(const char *from, const char *to);
