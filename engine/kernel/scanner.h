// Walks a template and its headers as the compiler will, finds what they declare, and writes them
// out again with the stubs.
#pragma once

#include "kernel/unit.h"

// Words that call for a part of the prelude, or for another manner.
typedef struct {
  bool std, textures, surfaces, intrinsics, cudacc;
} vk_mentions;

// `filled` stands in for the main file. File i goes to the unit's header i, which must exist.
bool vk_scan_unit(vk_unit *unit, vk_unit_request request, const char *filled, vk_mentions *mentions,
                  vk_error *error);

void vk_mark_line(vk_text *text, int line, const char *file);
