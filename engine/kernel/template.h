// A .cu file with %(NAME)s placeholders, and what its opening comment declares about them.
// docs/templates.md has the syntax.
#pragma once

#include "base/dtype.h"
#include "device/compiler.h"
#include "kernel/source.h"

enum { VK_MAX_PARAMETERS = 64, VK_MAX_NAME = 64, VK_MAX_PRECOMPILES = 16, VK_MAX_BLOCKS = 8 };

// The blocks that a template's kernels may be launched with. The first is the default.
typedef struct {
  unsigned sizes[VK_MAX_BLOCKS][3];
  int count; // 0 allows any
} vk_blocks;

typedef enum {
  VK_UNDECLARED, // a number, or a string as it stands
  VK_INTEGER,
  VK_FLOAT,
  VK_DOUBLE,
  VK_ELEMENT, // a number of the type that another parameter names
  VK_DTYPE,
  VK_CHOICE,
  VK_CODE,
} vk_parameter_type;

typedef struct {
  char name[VK_MAX_NAME];
  vk_parameter_type type;
  int line; // of its declaration, or else of its first use
  bool is_late;
  // Each of its placeholders could as well be C, as `i %(int)e` is. Without a value they stay.
  bool may_be_code;
  bool has_low, has_high;
  vk_number low, high;
  int element_of;                  // the parameter that names its type
  vk_span choices;                 // separated by commas; for a dtype, empty allows all
  char default_value[VK_MAX_NAME]; // empty if there is none
} vk_parameter;

typedef struct {
  vk_source source;
  vk_compile_options options;
  vk_blocks blocks;
  vk_parameter parameters[VK_MAX_PARAMETERS];
  int parameter_count;
  vk_span precompiles[VK_MAX_PRECOMPILES]; // what follows each %precompile
  int precompile_count;
} vk_template;

bool vk_template_load(vk_template *template, vk_source_request request, vk_error *error);
void vk_template_free(vk_template *template);

int vk_template_find(const vk_template *template, vk_span name); // a parameter's index, or -1
const char *vk_parameter_type_name(vk_parameter_type type);

typedef struct {
  vk_span text;     // %(NAME)s or %%; starts at NULL when there are no more
  vk_span name;     // empty for %%
  vk_span format;   // Python's flags, width and precision
  char conversion;  // as in Python
  bool may_be_code; // all but the bare s, d, f and g
} vk_placeholder;

vk_placeholder vk_next_placeholder(const char *text);
