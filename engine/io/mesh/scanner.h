// Words and numbers from the lines of a text. Lines end in LF, CRLF or CR, # starts a comment, and
// a backslash at the end of a line continues it.
#pragma once

#include "base/text.h"

typedef struct {
  const char *at, *end;
  size_t line;
} vk_scanner;

vk_scanner vk_scan(vk_span text); // skips a byte order mark

vk_span vk_scan_word(vk_scanner *scanner);      // empty at the end of the line
vk_span vk_scan_next_word(vk_scanner *scanner); // on any line; empty at the end of the text
bool vk_scan_has_word(vk_scanner *scanner);     // whether the line has another
bool vk_scan_find_word(vk_scanner *scanner);    // goes to the next, on any line, if there is one
void vk_scan_skip_line(vk_scanner *scanner);    // to its end
void vk_scan_next_line(vk_scanner *scanner);    // past its end

bool vk_word_is(vk_span word, const char *keyword); // in either case
bool vk_word_number(vk_span word, double *number, vk_error *error);

bool vk_scan_numbers(vk_scanner *scanner, double *numbers, int count,
                     vk_error *error); // on the line
bool vk_scan_count(vk_scanner *scanner, const char *of, size_t *count, vk_error *error);

// These return false. An empty word means that the line ended.
bool vk_fail_expected(vk_error *error, const char *wanted, vk_span word);
bool vk_fail_at_line(const vk_scanner *scanner, vk_error *error); // adds it to the message
