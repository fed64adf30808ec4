// Reads a mesh file's records on all cores. Where a record starts is certain only once those before
// it have been read, so this guesses. Each portion of the file is read into a mesh of its own, and
// counts only if it ends where the next was guessed to start. At the first wrong guess, or anything
// else amiss, this stops. The format reads the rest on one core, and words any error.
#pragma once

#include "io/mesh/mesh.h"
#include "io/mesh/scanner.h"

typedef struct {
  vk_scanner scanner; // its lines count from 0
  const char *end;    // as guessed
  size_t count;       // of records
  vk_mesh mesh;
  vk_text notes; // what else `read` has to tell `merge`
} vk_portion;

typedef struct {
  size_t count;        // at most
  size_t bytes, lines; // that one usually takes; give either
  // Many run at once. After a text's records, it goes on to the start of the next line.
  bool (*read)(const void *context, vk_portion *portion, vk_error *error);
  // In order. NULL appends the portion's mesh.
  bool (*merge)(void *context, const vk_portion *portion, vk_error *error);
  void *context;
} vk_records;

// Moves the scanner past the `*done` records that it has added to the mesh, which may be none.
bool vk_read_portions(vk_records records, vk_scanner *scanner, vk_mesh *mesh, size_t *done,
                      vk_error *error);
