// A source file and every file that it may include, each read once. In their texts, each header's
// name is replaced by the name that its file has here. So the compiler's own preprocessor decides
// what is included, and can only see what the hash covers. What is not found is left to the CUDA
// Toolkit, whose headers count as part of NVRTC.
#pragma once

#include "base/hash.h"
#include "base/text.h"

// The first two of a source's files.
enum { VK_PREAMBLE, VK_MAIN_FILE };

typedef struct {
  char *name; // as messages show it
  vk_text text;
} vk_source_file;

typedef struct {
  char *name;
  vk_text own; // the main file as it was written, with Unix line ends
  vk_source_file *files;
  int count;
  const char *prefix; // a file is included as this and its number
  bool needs_toolkit; // it may include something that is not among its files
  vk_hash hash;       // of the files' contents but not their paths, so that a cache can move
} vk_source;

typedef struct {
  const char *name;           // the file to read, or a label for `text`
  const char *text;           // or NULL
  const char *folder;         // where the includes of `text` are looked for first
  const char *preamble;       // what comes before it, such as #define lines; or NULL
  const char *const *folders; // where includes are looked for, up to a NULL; or NULL
  const char *prefix;         // a literal; NULL but for the prelude
} vk_source_request;

bool vk_source_load(vk_source *source, vk_source_request request, vk_error *error);
void vk_source_free(vk_source *source);

// The number of the file that a directive's operand names, or -1.
int vk_source_included(const vk_source *source, const char *operand);

// The C library's headers. The prelude and standard/vk_libc.h have what kernels use of them.
extern const char *const vk_libc_headers[]; // up to a NULL
