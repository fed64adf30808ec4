#include "io/mesh/scanner.h"

#include "base/dtype.h"

#include <math.h>
#include <string.h>
#include <strings.h>

vk_scanner vk_scan(vk_span text) {
  bool has_mark = text.size >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0;
  return (vk_scanner){text.start + (has_mark ? 3 : 0), text.start + text.size, 1};
}

static bool ends_line(char c) {
  return c == '\n' || c == '\r';
}

static bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool continues_line(const vk_scanner *s) {
  return *s->at == '\\' && s->at + 1 < s->end && ends_line(s->at[1]);
}

void vk_scan_skip_line(vk_scanner *s) {
  while (s->at < s->end && !ends_line(*s->at))
    s->at++;
}

void vk_scan_next_line(vk_scanner *s) {
  vk_scan_skip_line(s);
  if (s->at < s->end) {
    s->at += s->at[0] == '\r' && s->at + 1 < s->end && s->at[1] == '\n' ? 2 : 1;
    s->line += s->at < s->end;
  }
}

bool vk_scan_has_word(vk_scanner *s) {
  while (s->at < s->end && (is_blank(*s->at) || continues_line(s)))
    if (is_blank(*s->at))
      s->at++;
    else
      vk_scan_next_line(s);
  return s->at < s->end && !ends_line(*s->at) && *s->at != '#';
}

bool vk_scan_find_word(vk_scanner *s) {
  while (!vk_scan_has_word(s) && s->at < s->end)
    vk_scan_next_line(s);
  return s->at < s->end;
}

vk_span vk_scan_word(vk_scanner *s) {
  vk_scan_has_word(s);
  const char *start = s->at;
  // Within a word, # is Windows' way to print NaN, as in 1.#QNAN.
  while (s->at < s->end && !is_blank(*s->at) && !ends_line(*s->at) && !continues_line(s) &&
         (*s->at != '#' || (s->at > start && s->at[-1] == '.')))
    s->at++;
  return (vk_span){start, (size_t)(s->at - start)};
}

vk_span vk_scan_next_word(vk_scanner *s) {
  vk_scan_find_word(s);
  return vk_scan_word(s);
}

bool vk_word_is(vk_span word, const char *keyword) {
  return word.size == strlen(keyword) && strncasecmp(word.start, keyword, word.size) == 0;
}

bool vk_word_number(vk_span word, double *number, vk_error *error) {
  char text[400]; // %f of any double fits
  vk_number parsed;
  if (word.size < sizeof text) {
    memcpy(text, word.start, word.size);
    text[word.size] = '\0';
    if (strlen(text) == word.size && vk_number_parse(text, &parsed)) {
      *number = parsed.real;
      return true;
    }
  }
  bool has_comma = memchr(word.start, ',', word.size);
  return vk_fail_expected(error, has_comma ? "a number with no comma" : "a number", word);
}

bool vk_scan_numbers(vk_scanner *s, double *numbers, int count, vk_error *error) {
  for (int i = 0; i < count; i++)
    if (!vk_word_number(vk_scan_word(s), &numbers[i], error))
      return false;
  return true;
}

bool vk_scan_count(vk_scanner *s, const char *of, size_t *count, vk_error *error) {
  double number = 0;
  if (!vk_scan_numbers(s, &number, 1, error))
    return false;
  if (!(number >= 0 && number <= INT32_MAX && number == floor(number)))
    return vk_fail(error, "the number of %s must be whole, from 0 to 2^31 - 1, not %.15g", of,
                   number);
  *count = (size_t)number;
  return true;
}

bool vk_fail_expected(vk_error *error, const char *wanted, vk_span word) {
  if (word.size == 0)
    return vk_fail(error, "it is cut short where %s should follow", wanted);
  word.size = word.size < 40 ? word.size : 40;
  for (size_t i = 0; i < word.size; i++)
    if (word.start[i] < ' ' || word.start[i] > '~')
      return vk_fail(error, "expected %s, not bytes that are no ASCII text", wanted);
  return vk_fail(error, "expected %s, not '%.*s'", wanted, VK_SPAN(word));
}

bool vk_fail_at_line(const vk_scanner *s, vk_error *error) {
  return vk_fail_within(error, "line %zu: ", s->line);
}
