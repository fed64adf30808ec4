// Voxels that follow one another in a file, as in NRRD, npy and most formats with a short header.
#pragma once

#include "base/file.h"
#include "io/input.h"
#include "io/loader.h"

// All but `offset` count decoded bytes.
typedef struct {
  size_t offset; // where in the file the encoded data starts
  vk_codec codec;
  vk_coding coding;
  size_t size;      // of all the data
  size_t start;     // of the first plane that is wanted
  size_t stride[3]; // from a sample to the next along x and y, and to the next wanted plane
  bool is_last;     // nothing should follow it
  bool is_checked;  // by vk_raw_check_index
} vk_raw;

bool vk_raw_queue(vk_loader *loader, const char *path, const vk_raw *raw, size_t planes,
                  vk_error *error);

// Decodes all of a gzip stream that has an index, after which its parts can be read alone.
bool vk_raw_check_index(const char *path, const vk_raw *raw, bool *has_index, vk_error *error);

// All of the decoded bytes, in the file's byte order, into host memory.
bool vk_raw_read(const char *path, const vk_raw *raw, char *to, vk_error *error);

// Appends all of the decoded bytes, so that they can be read in any order.
bool vk_raw_decode(vk_output *output, const char *path, const vk_raw *raw, vk_error *error);

// The same for compressed data of unknown length, from `offset` to the end of the file.
bool vk_raw_unpack(vk_output *output, const char *path, size_t offset, vk_codec codec,
                   vk_error *error);

// Appends `prefix` and then the array's bytes.
bool vk_raw_save(vk_output *output, vk_span prefix, const vk_array *array, vk_error *error);
