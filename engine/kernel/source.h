// A source file with its includes pasted in. Every compiler then sees one text, and its hash covers
// every file that went into it. #line marks keep messages pointing at the real files.
#pragma once

#include "base/hash.h"
#include "base/text.h"

typedef struct {
  char *name;    // as messages show it
  vk_text own;   // the file alone, with Unix line ends
  vk_text whole; // with its includes
  vk_hash hash;  // of the files' contents but not their paths, so that a cache can move
} vk_source;

typedef struct {
  const char *name;     // the file to read, or a label for `text`
  const char *text;     // or NULL
  const char *folder;   // where the includes of `text` are looked for first
  const char *library;  // where includes are looked for last; or NULL
  bool double_percents; // in included text, so that filling leaves it as it was
} vk_source_request;

bool vk_source_load(vk_source *source, vk_source_request request, vk_error *error);
void vk_source_free(vk_source *source);
