// gzip that is written and read on all cores. The file is one ordinary member, since some readers
// stop after the first. Its data is cut into spans that refer to nothing before them and end at a
// byte, and the header's extra field, which other readers skip, has an index of those.
//
// The index only says where to start. A span counts once it has been decoded to exactly where the
// next one starts, with the checksum that the index gives, and the last of those is the file's own.
// So whoever has read all spans has what a reader from the front would have.
#pragma once

#include "base/file.h"
#include "device/array.h"

#include <stdint.h>

enum { VK_GZIP_MOST_SPANS = 5000 }; // the extra field holds 64 KiB

typedef struct __attribute__((packed)) {
  uint64_t end;      // of the span, in compressed bytes from the start of the first
  uint32_t checksum; // CRC-32 of all the data up to there
} vk_gzip_span;

// The subfield "Vk" is this, little-endian, with as many spans as the size needs.
typedef struct __attribute__((packed)) {
  uint32_t checksum;         // CRC-32 of the rest of the index
  uint64_t size, span_bytes; // decoded
  vk_gzip_span spans[VK_GZIP_MOST_SPANS];
} vk_gzip_index;

// What comes before the index,
typedef struct __attribute__((packed)) {
  uint8_t fixed[10];
  uint16_t extra_size;
  char subfield[2];
  uint16_t index_size;
} vk_gzip_head;

// and after the last span.
typedef struct __attribute__((packed)) {
  uint16_t last_block; // an empty one
  uint32_t checksum, size;
} vk_gzip_tail;

size_t vk_gzip_span_count(const vk_gzip_index *index);
uint32_t vk_gzip_index_checksum(const vk_gzip_index *index);
vk_gzip_head vk_gzip_head_of(const vk_gzip_index *index);
vk_gzip_tail vk_gzip_tail_of(const vk_gzip_index *index);

// Appends a member that holds `prefix` and then the array's bytes.
bool vk_gzip_save(vk_output *output, vk_span prefix, const vk_array *array, vk_error *error);

// Whether an intact index describes all of the file from `offset` on. Any other file is to be read
// from the front, which also finds what is wrong with it.
bool vk_gzip_find_index(const char *path, size_t offset, vk_gzip_index *index);

// Reads a file that has an index, forwards only. Messages leave the file's name to the caller.
typedef struct vk_gzip_reader vk_gzip_reader;

vk_gzip_reader *vk_gzip_open(const char *path, size_t offset, vk_error *error);
bool vk_gzip_read(vk_gzip_reader *reader, size_t position, void *to, size_t size, vk_error *error);
bool vk_gzip_finish(vk_gzip_reader *reader, vk_error *error); // checks the span that it is in
void vk_gzip_close(vk_gzip_reader *reader);

// Decodes all spans, into an empty file, or only to check them if `output` is NULL.
bool vk_gzip_unpack(vk_output *output, const char *path, size_t offset, const vk_gzip_index *index,
                    vk_error *error);
