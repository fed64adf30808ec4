#include "kernel/source.h"

#include "base/file.h"
#include "kernel/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 16 << 20, LARGEST_SOURCE = 64 << 20, MOST_FILES = 8192, LONGEST_ALIAS = 8 };

const char *const vk_libc_headers[] = {
    "assert.h", "float.h",  "limits.h", "math.h",  "stdbool.h", "stddef.h", "stdint.h",
    "stdio.h",  "stdlib.h", "string.h", "cassert", "cfloat",    "climits",  "cmath",
    "cstddef",  "cstdint",  "cstdio",   "cstdlib", "cstring",   NULL,
};

// A header's name with its quotes or brackets, and the file that it was found to mean.
typedef struct {
  size_t start, size;
  int file;
} reference;

typedef struct {
  char *name;
  vk_text text;
  vk_text references;
  dev_t device; // these two are 0 for text that is no file's
  ino_t inode;
  int next_folder; // where its #include_next starts; -1 if its includes are the compiler's
  bool is_once, has_computed;
} file;

typedef struct {
  vk_source *source;
  vk_source_request request;
  file *files; // with room for MOST_FILES, of which only the used pages cost anything
  int count;
  size_t bytes;
  vk_error *error;
} loading;

// Drops a byte order mark, and makes every line end a line feed.
static bool tidy(const char *name, vk_text *text, vk_error *error) {
  if (!vk_text_check(text, error))
    return false;
  if (strlen(text->data) != text->size)
    return vk_fail(error, "%s is not UTF-8 text; save it as UTF-8", name);
  const char *from = text->data + (strncmp(text->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
  char *to = text->data;
  for (; *from; from++)
    if (from[0] != '\r' || from[1] != '\n')
      *to++ = (char)(*from == '\r' ? '\n' : *from);
  *to = '\0';
  text->size = (size_t)(to - text->data);
  return true;
}

// Reads the file `name`, unless its text is given. Returns its number, or -1.
static int add_file(loading *l, const char *name, const char *text) {
  if (l->count == MOST_FILES || l->bytes > LARGEST_SOURCE) {
    vk_error_set(l->error, VK_FAILED, "%s: the includes go beyond %d files or %s", name, MOST_FILES,
                 vk_format_size(LARGEST_SOURCE).text);
    return -1;
  }
  file *added = &l->files[l->count++];
  *added = (file){.name = strdup(name)};
  added->text.failed = !added->name;
  vk_text_puts(&added->text, text ? text : "");
  bool ok = (text || vk_file_read(name, LARGEST_FILE, &added->text, l->error)) &&
            tidy(name, &added->text, l->error);
  l->bytes += added->text.size;
  return ok ? l->count - 1 : -1;
}

// Finding a header --------------------------------------------------------------------------------

typedef struct {
  char path[PATH_MAX];
  struct stat status;
  int next_folder;
} found;

static bool look_in(vk_span folder, vk_span name, found *header) {
  bool stands_alone = name.start[0] == '/' || vk_span_is(folder, ".");
  snprintf(header->path, PATH_MAX, "%.*s%s%.*s", stands_alone ? 0 : (int)folder.size, folder.start,
           stands_alone ? "" : "/", VK_SPAN(name));
  return stat(header->path, &header->status) == 0 && !S_ISDIR(header->status.st_mode);
}

static bool look_beside(const loading *l, int includer, vk_span name, found *header) {
  if (includer <= VK_MAIN_FILE && l->request.text)
    return l->request.folder && look_in(vk_span_of(l->request.folder), name, header);
  const char *path = includer == VK_PREAMBLE ? l->request.name : l->files[includer].name;
  const char *slash = strrchr(path, '/');
  return look_in(slash ? (vk_span){path, (size_t)(slash - path)} : vk_span_of("."), name, header);
}

// `spelled` has its quotes or brackets.
static bool search(const loading *l, int includer, vk_span spelled, bool is_next, found *header) {
  vk_span name = {spelled.start + 1, spelled.size - 2};
  header->next_folder = l->files[includer].next_folder;
  if (spelled.start[0] == '"' && !is_next && look_beside(l, includer, name, header))
    return true;
  const char *const *folders = l->request.folders;
  for (int i = is_next ? header->next_folder : 0; folders && folders[i]; i++) {
    header->next_folder = i + 1;
    if (look_in(vk_span_of(folders[i]), name, header))
      return true;
  }
  return name.start[0] == '/' && look_in(name, name, header);
}

static int add_found(loading *l, const found *header) {
  for (int i = 0; i < l->count; i++)
    if (l->files[i].inode == header->status.st_ino && l->files[i].device == header->status.st_dev)
      return i;
  int number = add_file(l, header->path, NULL);
  if (number >= 0) {
    l->files[number].device = header->status.st_dev;
    l->files[number].inode = header->status.st_ino;
    l->files[number].next_folder = header->next_folder;
  }
  return number;
}

// What NVRTC declares by itself, as the prelude does on the CPU.
static bool is_built_in(vk_span name) {
  return vk_token_among((vk_token){VK_WORD, name},
                        "builtin_types.h cuda_runtime_api.h device_functions.h host_defines.h "
                        "device_launch_parameters.h device_atomic_functions.h math_functions.h "
                        "texture_types.h vector_functions.h vector_types.h");
}

static bool is_of_libc(vk_span name) {
  for (int i = 0; vk_libc_headers[i]; i++)
    if (vk_span_is(name, vk_libc_headers[i]))
      return true;
  return false;
}

static bool is_of_toolkit(vk_span name) {
  static const char *const starts[] = {"cub/",   "thrust/", "cuda/", "cuda_", "curand",
                                       "cublas", "cufft",   "nv/",   "mma.h", "cooperative_groups"};
  for (int i = 0; i < VK_COUNT(starts); i++)
    if (!strncmp(name.start, starts[i], strlen(starts[i])))
      return true;
  return false;
}

// A file that hands the header to the compiler, or says at the includer's line that it is missing.
// The system's own headers would clash with the prelude, so on the CPU only #include_next gets
// them.
static int add_missing(loading *l, int includer, vk_span spelled, int line, bool is_next) {
  vk_span name = {spelled.start + 1, spelled.size - 2};
  found libc;
  if (is_of_libc(name) && search(l, VK_MAIN_FILE, vk_span_of("<vk_libc.h>"), false, &libc))
    return add_found(l, &libc);
  if (is_of_libc(name) || is_built_in(name))
    return add_file(l, "", "");
  l->source->needs_toolkit = true;
  vk_text text = {0};
  vk_text_printf(&text, "#if %s && __has_include(<%.*s>)\n#line %d\n#include <%.*s>\n",
                 is_next ? "1" : "defined(__CUDACC_RTC__)", VK_SPAN(name), line, VK_SPAN(name));
  if (is_of_toolkit(name))
    vk_text_printf(&text,
                   "#elif !defined(__CUDACC_RTC__)\n#line %d\n"
                   "#error a kernel that includes %.*s runs on the device cuda only\n",
                   line, VK_SPAN(name));
  vk_text_printf(&text, "#else\n#line %d\n#error cannot find the included file \"%.*s\"%s\n#endif",
                 line, VK_SPAN(name),
                 is_of_toolkit(name) ? ", which comes with the CUDA Toolkit; see voxkiln doctor"
                                     : "; name its folder in include= or with -I");
  int number =
      vk_text_check(&text, l->error) ? add_file(l, l->files[includer].name, text.data) : -1;
  vk_text_free(&text);
  if (number >= 0)
    l->files[number].next_folder = -1;
  return number;
}

// Following the directives ------------------------------------------------------------------------

// Empty unless a header's name starts at `text`.
static vk_span header_name(const char *text) {
  char close = *text == '"' ? '"' : '>';
  size_t size = *text == '"' || *text == '<' ? strcspn(text + 1, "\">\n") : 0;
  return (vk_span){text, size > 0 && text[size + 1] == close ? size + 2 : 0};
}

static bool refer(loading *l, int holder, vk_span spelled, int number) {
  file *in = &l->files[holder];
  reference made = {(size_t)(spelled.start - in->text.data), spelled.size, number};
  vk_text_add(&in->references, &made, sizeof made);
  return number >= 0 && vk_text_check(&in->references, l->error);
}

static int resolve(loading *l, int includer, vk_span spelled, int line, bool is_next) {
  found header;
  return search(l, includer, spelled, is_next, &header)
             ? add_found(l, &header)
             : add_missing(l, includer, spelled, line, is_next);
}

static bool follow_has_include(loading *l, int includer, vk_span directive) {
  static const char test[] = "__has_include";
  const char *end = directive.start + directive.size, *at = directive.start;
  while ((at = memmem(at, (size_t)(end - at), test, strlen(test)))) {
    at += strlen(test);
    vk_span spelled = header_name(at + strspn(at, " \t("));
    found header;
    if (spelled.size > 0 && search(l, includer, spelled, false, &header) &&
        !refer(l, includer, spelled, add_found(l, &header)))
      return false;
  }
  return true;
}

// For `#include MACRO`: each header's name that a #define gives to that macro.
static bool follow_macro(loading *l, int includer, vk_span macro, int line, int aliases) {
  for (int i = 0; i < l->count && aliases < LONGEST_ALIAS; i++) {
    const char *cursor = l->files[i].text.data, *rest;
    for (vk_token token; (token = vk_next_directive(&cursor)).kind != VK_END;) {
      if (!vk_span_is(vk_directive_name(token, &rest), "define") ||
          !vk_spans_equal(vk_next_token(&rest).text, macro))
        continue;
      vk_token value = vk_next_token(&rest);
      vk_span spelled = header_name(value.text.start);
      if (value.text.start >= cursor)
        continue;
      if (!(spelled.size > 0 ? refer(l, i, spelled, resolve(l, includer, spelled, line, false))
                             : follow_macro(l, includer, value.text, line, aliases + 1)))
        return false;
    }
  }
  return true;
}

// The includes that name a header or, with `computed`, those that name a macro.
static bool follow_file(loading *l, int number, bool computed) {
  file *in = &l->files[number];
  const char *cursor = in->text.data, *counted = cursor, *operand;
  int line = 1;
  for (vk_token token; (token = vk_next_directive(&cursor)).kind != VK_END; counted = cursor) {
    line += vk_count_lines(counted, cursor);
    vk_span name = vk_directive_name(token, &operand), spelled = header_name(operand);
    bool is_next = vk_span_is(name, "include_next"), ok = true;
    bool is_include = is_next || vk_span_is(name, "include");
    in->is_once |= vk_span_is(name, "pragma") && !strncmp(operand, "once", 4);
    in->has_computed |= is_include && spelled.size == 0;
    if (is_include && spelled.size == 0)
      ok = !computed || follow_macro(l, number, vk_next_token(&operand).text, line, 0);
    else if (is_include && !computed)
      ok = refer(l, number,
                 (vk_span){name.start, (size_t)(spelled.start + spelled.size - name.start)},
                 resolve(l, number, spelled, line, is_next));
    else if (!computed)
      ok = follow_has_include(l, number, token.text);
    if (!ok)
      return false;
  }
  return true;
}

// A macro may be defined in any file, so computed includes wait until the others have been read.
static bool follow_all(loading *l) {
  for (int plain = 0, computed = 0; computed < l->count;) {
    bool is_plain = plain < l->count;
    int number = is_plain ? plain++ : computed++;
    const file *in = &l->files[number];
    bool is_due = is_plain ? in->next_folder >= 0 : in->has_computed;
    if (is_due && !follow_file(l, number, !is_plain))
      return false;
  }
  return true;
}

// The result -------------------------------------------------------------------------------------

static int by_start(const void *a, const void *b) {
  size_t first = ((const reference *)a)->start, second = ((const reference *)b)->start;
  return (first > second) - (first < second);
}

static void rewrite(const file *in, const char *prefix, vk_text *out) {
  reference *references = (reference *)in->references.data;
  size_t count = in->references.size / sizeof *references, copied = 0;
  if (count > 0)
    qsort(references, count, sizeof *references, by_start);
  for (size_t i = 0; i < count; i++) {
    size_t start = references[i].start;
    if (start < copied)
      continue; // a macro that several files include
    vk_text_add(out, in->text.data + copied, start - copied);
    bool has_directive = vk_is_name_char(in->text.data[start]);
    vk_text_printf(out, "%s\"%s%d\"", has_directive ? "include " : "", prefix, references[i].file);
    copied = start + references[i].size;
  }
  vk_text_puts(out, in->text.data + copied);
}

// Copies of one header in several folders count as one, as they do for g++.
static void rewrite_once(const file *in, const char *prefix, vk_text *out) {
  unsigned long long guard = vk_hash_add((vk_hash){0}, in->text.data, in->text.size).low64;
  vk_text_printf(out, "#ifndef VK_ONCE_%llx\n#define VK_ONCE_%llx\n#line 1\n", guard, guard);
  rewrite(in, prefix, out);
  vk_text_puts(out, "\n#endif");
}

static bool finish(loading *l) {
  vk_source *source = l->source;
  source->files = calloc((size_t)l->count, sizeof *source->files);
  if (!source->files)
    return vk_fail_host_memory(l->error);
  while (source->count < l->count) {
    file *in = &l->files[source->count];
    bool is_once = in->is_once && source->count != VK_MAIN_FILE;
    vk_source_file *out = &source->files[source->count++];
    out->name = in->name;
    in->name = NULL;
    (is_once ? rewrite_once : rewrite)(in, source->prefix, &out->text);
    if (!vk_text_check(&out->text, l->error))
      return false;
    source->hash = vk_hash_add(source->hash, out->text.data, out->text.size);
  }
  source->name = source->files[VK_MAIN_FILE].name;
  source->own = l->files[VK_MAIN_FILE].text;
  l->files[VK_MAIN_FILE].text = (vk_text){0};
  return true;
}

bool vk_source_load(vk_source *source, vk_source_request request, vk_error *error) {
  *source = (vk_source){.prefix = request.prefix ? request.prefix : "vk_file_"};
  loading l = {source, request, malloc(MOST_FILES * sizeof(file)), .error = error};
  if (!l.files)
    return vk_fail_host_memory(error);
  bool ok = add_file(&l, "defines", request.preamble ? request.preamble : "") >= 0 &&
            add_file(&l, request.name, request.text) >= 0 && follow_all(&l) && finish(&l);
  for (int i = 0; i < l.count; i++) {
    free(l.files[i].name);
    vk_text_free(&l.files[i].text);
    vk_text_free(&l.files[i].references);
  }
  free(l.files);
  if (!ok)
    vk_source_free(source);
  return ok;
}

void vk_source_free(vk_source *source) {
  for (int i = 0; i < source->count; i++) {
    free(source->files[i].name);
    vk_text_free(&source->files[i].text);
  }
  free(source->files);
  vk_text_free(&source->own);
  *source = (vk_source){0};
}

int vk_source_included(const vk_source *source, const char *operand) {
  size_t size = strlen(source->prefix);
  if (operand[0] != '"' || strncmp(operand + 1, source->prefix, size) != 0)
    return -1;
  long number = strtol(operand + 1 + size, NULL, 10);
  return number > VK_MAIN_FILE && number < source->count ? (int)number : -1;
}
