#include "modules/zarr/zarr.h"

#include <blosc.h>
#include <bzlib.h>
#include <isa-l/crc.h>
#include <string.h>
#include <zstd.h>

// A chunk has less than 2 GiB, which is also the most that Blosc takes.
static uint32_t crc32c(const char *bytes, size_t size) {
  return ~crc32_iscsi((unsigned char *)bytes, (int)size, ~0u);
}

void vk_zarr_add_checksum(vk_text *bytes) {
  vk_text_add(bytes, &(uint32_t){crc32c(bytes->data, bytes->size)}, VK_ZARR_CHECKSUM_BYTES);
}

static bool take_checksum(vk_span *stored) {
  if (stored->size < VK_ZARR_CHECKSUM_BYTES)
    return false;
  stored->size -= VK_ZARR_CHECKSUM_BYTES;
  uint32_t found = crc32c(stored->start, stored->size);
  return memcmp(stored->start + stored->size, &found, sizeof found) == 0;
}

bool vk_zarr_decode(vk_zarr_codec codec, vk_span stored, void *to, size_t size) {
  if (stored.size > INT_MAX || (codec.has_checksum && !take_checksum(&stored)))
    return false;
  size_t stated;
  unsigned made = (unsigned)size;
  switch (codec.kind) {
  case VK_ZARR_BLOSC:
    return blosc_cbuffer_validate(stored.start, stored.size, &stated) == 0 && stated == size &&
           blosc_decompress_ctx(stored.start, to, size, 1) == (int)size;
  case VK_ZARR_ZSTD:
    return ZSTD_decompress(to, size, stored.start, stored.size) == size;
  case VK_ZARR_GZIP:
  case VK_ZARR_ZLIB:
    return vk_inflate(stored, to, size);
  case VK_ZARR_BZ2:
    return BZ2_bzBuffToBuffDecompress(to, &made, (char *)stored.start, (unsigned)stored.size, 0,
                                      0) == BZ_OK &&
           made == size;
  default:
    return stored.size == size && memcpy(to, stored.start, size);
  }
}

// These two give the size of what they made, or 0.
static size_t pack_zstd(int level, const vk_text *in, char *to, size_t room) {
  ZSTD_CCtx *context = ZSTD_createCCtx();
  if (!context)
    return 0;
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  size_t size = ZSTD_compress2(context, to, room, in->data, in->size);
  ZSTD_freeCCtx(context);
  return ZSTD_isError(size) ? 0 : size;
}

static size_t pack_blosc(int level, size_t element_size, const vk_text *in, char *to, size_t room) {
  int size = blosc_compress_ctx(level, BLOSC_SHUFFLE, element_size, in->size, in->data, to, room,
                                BLOSC_ZSTD_COMPNAME, 0, 1);
  return size > 0 ? (size_t)size : 0;
}

bool vk_zarr_encode(vk_zarr_codec codec, size_t element_size, vk_block *block, vk_error *error) {
  if (codec.kind != VK_ZARR_NONE) {
    size_t room = ZSTD_compressBound(block->in.size) + BLOSC_MAX_OVERHEAD;
    char *to = vk_text_extend(&block->out, room);
    if (!to)
      return vk_fail_host_memory(error);
    block->out.size = codec.kind == VK_ZARR_ZSTD
                          ? pack_zstd(codec.level, &block->in, to, room)
                          : pack_blosc(codec.level, element_size, &block->in, to, room);
    vk_block_swap(block);
    if (block->in.size == 0)
      return vk_fail_host_memory(error);
  }
  if (codec.has_checksum)
    vk_zarr_add_checksum(&block->in);
  return vk_text_check(&block->in, error);
}
