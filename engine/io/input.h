// The bytes of a file from some offset on, decoded, and read forwards only. Messages leave the
// file's name to the caller.
#pragma once

#include "base/dtype.h"
#include "base/error.h"

typedef enum {
  VK_RAW,
  VK_DEFLATE, // with gzip's wrapper or zlib's
  VK_BZIP2,
  VK_HEX,
  VK_TEXT, // numbers, each of which becomes an element
  VK_RUNS, // Amira's: a count below 128 and a byte to repeat, or 128 + a count and those bytes
  VK_BASE64,
  VK_BASE64_DEFLATE,
  VK_INDEXED, // gzip with our index, in which a read can start anywhere
} vk_codec;

typedef struct vk_input vk_input;

vk_input *vk_input_open(const char *path, size_t offset, vk_codec codec, vk_dtype dtype,
                        vk_error *error);
void vk_input_close(vk_input *input);

// Positions count decoded bytes, and never go back.
bool vk_input_read(vk_input *input, size_t position, void *to, size_t size, vk_error *error);

// A compressed stream has its checksum at the end, so this decodes what is left of one, or of a
// text. It must come to `size` bytes or more, and `*surplus` says how many more. With an index,
// it only finishes the span that was read last.
bool vk_input_verify(vk_input *input, size_t size, size_t *surplus, vk_error *error);

// For a compressed file whose length is not known. `*size` comes back as 0 only at its end.
bool vk_input_read_some(vk_input *input, void *to, size_t *size, vk_error *error);
