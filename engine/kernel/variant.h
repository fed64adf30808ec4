// A template with a checked value for each parameter, and the text that results.
#pragma once

#include "kernel/template.h"

typedef struct {
  bool is_set;
  const char *string; // borrowed; NULL for a number
  vk_number number;
} vk_value;

// Late parameters are filled in one of two ways. The others are always literals.
typedef enum { VK_LITERAL, VK_AT_LAUNCH } vk_filling;

typedef struct {
  const vk_template *template;
  vk_value values[VK_MAX_PARAMETERS];
  vk_dtype dtypes[VK_MAX_PARAMETERS]; // what a dtype names, or the type of a declared number
  uint64_t bits[VK_MAX_PARAMETERS];   // a declared number, stored in that type
  vk_span choices[VK_MAX_PARAMETERS]; // a choice, as the template spells it
  int late_count;
  int unset_late; // the first late parameter without a value, or -1
} vk_variant;

// Start, set what is given, then finish, which adds defaults and checks everything.
void vk_variant_start(vk_variant *variant, const vk_template *template);
bool vk_variant_set(vk_variant *variant, const char *name, vk_value value, vk_error *error);
bool vk_variant_finish(vk_variant *variant, vk_error *error);

// Late values are needed to launch and for VK_LITERAL, but not to compile VK_AT_LAUNCH.
bool vk_variant_check_late(const vk_variant *variant, vk_error *error);

// Equal hashes mean equal filled text.
vk_hash vk_variant_hash(const vk_variant *variant, vk_filling filling);

// `text` is the template's main file.
void vk_variant_fill(const vk_variant *variant, vk_filling filling, const char *text, vk_text *out);

// Late values travel in a struct with an 8-byte slot for each.
void vk_variant_late_fields(const vk_variant *variant, vk_filling filling, vk_text *out);
void vk_variant_late_values(const vk_variant *variant, uint64_t *slots);

// "name.cu T=u8 NX=late", on one line.
void vk_variant_describe(const vk_variant *variant, vk_filling filling, vk_text *out);
