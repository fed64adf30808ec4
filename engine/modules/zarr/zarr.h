// The chunks of Zarr arrays. What a store's metadata means is Lua's business.
#pragma once

#include "base/file.h"
#include "io/loader.h"
#include "io/pipeline.h"

#include <lua.h>

enum { VK_ZARR_MOST_AXES = 8, VK_ZARR_CHECKSUM_BYTES = 4 };

typedef struct {
  enum { VK_ZARR_NONE, VK_ZARR_BLOSC, VK_ZARR_ZSTD, VK_ZARR_GZIP, VK_ZARR_ZLIB, VK_ZARR_BZ2 } kind;
  int level;
  bool has_checksum; // a CRC-32C follows the compressed bytes
} vk_zarr_codec;

// Where a chunk lies in its shard. Both are all ones if it was left out.
typedef struct {
  uint64_t offset, size;
} vk_zarr_entry;

// Replaces a block's `in`.
bool vk_zarr_encode(vk_zarr_codec codec, size_t element_size, vk_block *block, vk_error *error);
// Whether it is sound, and has exactly `size` bytes.
bool vk_zarr_decode(vk_zarr_codec codec, vk_span stored, void *to, size_t size);
void vk_zarr_add_checksum(vk_text *bytes);

typedef struct {
  size_t at, chunk, shard, stride; // as ZarrAxis in lua/types/zarr.lua
} vk_zarr_axis;

typedef struct {
  // Those that are stored come first. The last, of length 1, stands in for a missing x, y or z.
  vk_zarr_axis axes[VK_ZARR_MOST_AXES + 1];
  int axis_count, xyz[3];
  char prefix[4], separator[2], fill[8];
  vk_coding coding;
  vk_zarr_codec codec;
  bool is_sharded, is_index_first, has_index_checksum;
} vk_zarr_array;

// Samples along one axis.
typedef struct {
  size_t first, count, step;
} vk_zarr_range;

bool vk_zarr_queue(vk_loader *loader, const char *path, const vk_zarr_array *array,
                   vk_zarr_range planes, vk_error *error);

typedef struct {
  size_t size[3], chunk[3], shard[3]; // as ZarrFile in lua/types/zarr.lua
  bool is_sharded;
  vk_zarr_codec codec;
} vk_zarr_file;

bool vk_zarr_save(vk_output *output, const vk_array *array, const void *file, vk_error *error);

// Adds decode_json, encode_json, null and list to the module at the top of the stack.
void vk_zarr_bind_json(lua_State *L);
