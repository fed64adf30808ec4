#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(vk_text *text, size_t more) {
  if (text->failed)
    return false;
  if (text->data && text->size + more < text->capacity)
    return true;
  size_t capacity = text->size + text->size / 2 + more + 64;
  char *data = realloc(text->data, capacity);
  if (!data) {
    text->failed = true;
    return false;
  }
  text->data = data;
  text->capacity = capacity;
  return true;
}

char *vk_text_extend(vk_text *text, size_t size) {
  if (!reserve(text, size))
    return NULL;
  text->size += size;
  text->data[text->size] = '\0';
  return text->data + text->size - size;
}

void vk_text_add(vk_text *text, const void *bytes, size_t size) {
  char *to = vk_text_extend(text, size);
  if (to && size > 0)
    memcpy(to, bytes, size);
}

void vk_text_puts(vk_text *text, const char *string) {
  vk_text_add(text, string, strlen(string));
}

void vk_text_printf(vk_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *printed;
  int size = vasprintf(&printed, format, arguments);
  va_end(arguments);
  if (size < 0) {
    text->failed = true;
    return;
  }
  vk_text_add(text, printed, (size_t)size);
  free(printed);
}

bool vk_text_check(const vk_text *text, vk_error *error) {
  return !text->failed || vk_fail_host_memory(error);
}

void vk_text_free(vk_text *text) {
  free(text->data);
  *text = (vk_text){0};
}

vk_span vk_span_of(const char *string) {
  return (vk_span){string, strlen(string)};
}

bool vk_span_is(vk_span span, const char *string) {
  return strlen(string) == span.size && (span.size == 0 || !memcmp(span.start, string, span.size));
}

bool vk_spans_equal(vk_span a, vk_span b) {
  return a.size == b.size && (a.size == 0 || !memcmp(a.start, b.start, a.size));
}

bool vk_is_name_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static int least(int a, int b) {
  return a < b ? a : b;
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

int vk_slip_distance(const char *typed, const char *name) {
  enum { LONGEST = 48 };
  size_t rows = strlen(typed), columns = strlen(name);
  if (rows > LONGEST || columns > LONGEST)
    return -1;
  int edits[LONGEST + 1][LONGEST + 1];
  for (size_t i = 0; i <= rows; i++)
    for (size_t j = 0; j <= columns; j++) {
      if (i == 0 || j == 0) {
        edits[i][j] = (int)(i + j);
        continue;
      }
      int best = least(edits[i - 1][j], edits[i][j - 1]) + 1;
      best = least(best, edits[i - 1][j - 1] + !same_letter(typed[i - 1], name[j - 1]));
      if (i > 1 && j > 1 && same_letter(typed[i - 1], name[j - 2]) &&
          same_letter(typed[i - 2], name[j - 1]))
        best = least(best, edits[i - 2][j - 2] + 1);
      edits[i][j] = best;
    }
  return edits[rows][columns] <= 1 + (int)columns / 4 ? edits[rows][columns] : -1;
}

vk_size_text vk_format_size(double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  int unit = 0;
  for (; bytes >= 1024 && unit < VK_COUNT(units) - 1; unit++)
    bytes /= 1024;
  vk_size_text size;
  snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, bytes, units[unit]);
  return size;
}
