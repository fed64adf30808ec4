// 128-bit hashes, for cache keys and checksums.
#pragma once

#include <string.h>
#include <xxhash.h>

typedef XXH128_hash_t vk_hash;

// Folds more bytes into a hash, which starts zeroed. Where one piece ends and the next begins
// affects the result.
static inline vk_hash vk_hash_add(vk_hash hash, const void *bytes, size_t size) {
  vk_hash pair[2] = {hash, XXH3_128bits(bytes, size)};
  return XXH3_128bits(pair, sizeof pair);
}

static inline vk_hash vk_hash_string(vk_hash hash, const char *string) {
  return vk_hash_add(hash, string, strlen(string));
}
