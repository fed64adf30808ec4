// Growing byte strings, and the few text helpers that messages need.
#pragma once

#include "base/error.h"

#include <stddef.h>

// Starts zeroed. Once anything was added, `data` ends in a NUL that `size` does not count.
// A failed allocation is remembered, so a run of additions needs one vk_text_check at its end.
typedef struct {
  char *data;
  size_t size, capacity;
  bool failed;
} vk_text;

void vk_text_add(vk_text *text, const void *bytes, size_t size);
char *vk_text_extend(vk_text *text, size_t size); // by bytes for the caller to fill, or NULL
void vk_text_puts(vk_text *text, const char *string);
void vk_text_printf(vk_text *text, const char *format, ...) VK_PRINTF(2);
bool vk_text_check(const vk_text *text, vk_error *error);
void vk_text_free(vk_text *text);

static inline const char *vk_text_string(const vk_text *text) {
  return text->data ? text->data : "";
}

// A stretch of someone else's text. Print it with "%.*s" and VK_SPAN.
typedef struct {
  const char *start;
  size_t size;
} vk_span;

#define VK_SPAN(span) (int)(span).size, (span).start

vk_span vk_span_of(const char *string);
bool vk_span_is(vk_span span, const char *string);
bool vk_spans_equal(vk_span a, vk_span b);

bool vk_is_name_char(char c); // may stand in a C identifier

// Edits (insert, delete, replace, swap) between two names, ignoring case, if they are close enough
// for one to be a slip for the other. Otherwise -1.
int vk_slip_distance(const char *typed, const char *name);

typedef struct {
  char text[24];
} vk_size_text;

vk_size_text vk_format_size(double bytes); // "1.5 GiB"
