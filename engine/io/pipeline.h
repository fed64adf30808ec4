// Work on a file's blocks on all cores, with the results in order. Each block passes three stages,
// which overlap, and only a few blocks are under way at a time. The pipeline polls Ctrl-C and draws
// the progress bar, so a format's own code need do neither.
#pragma once

#include "base/text.h"
#include "device/array.h"
#include "io/transfer.h"

enum { VK_MOST_BLOCKS = 128 }; // under way at once

// Its texts start empty, and keep their memory for a later block.
typedef struct {
  size_t number;
  vk_text in, out;
  uint32_t checksum; // for the stages' own use
} vk_block;

typedef bool vk_stage(void *context, vk_block *block, vk_error *error);

// A stage may be NULL.
typedef struct {
  vk_stage *take; // in order, on the caller's thread, so it may use the device and Lua
  vk_stage *work; // many at once; it may run a pipeline of its own, on its share of the cores
  vk_stage *put;  // in order, one at a time, on any thread
  void *context;
  size_t count;      // of blocks
  size_t bytes;      // in all of them, roughly
  const char *label; // of the progress bar, which counts MiB; NULL for none
  bool holds_little; // a block needs far less memory than its share of the bytes
} vk_pipeline;

// Of several failures, the earliest block's is reported. All blocks before it have then been put.
bool vk_pipeline_run(vk_pipeline pipeline, vk_error *error);

// Appends bytes of an array to a block's `in`.
bool vk_block_take(vk_block *block, const vk_array *array, size_t offset, size_t size,
                   vk_error *error);

// Replaces a block's `in` by the same bytes as a zlib stream. The level is libdeflate's.
bool vk_block_deflate(vk_block *block, int level, vk_error *error);

// Whether a zlib or gzip stream is sound, and has exactly `size` bytes.
bool vk_inflate(vk_span packed, void *to, size_t size);

// Makes what a stage has made of `in` the input of the next.
void vk_block_swap(vk_block *block);
