// Compiled variants on disk, one file each. Any number of processes may share a folder, and it may
// be deleted at any time: the worst that can happen to a reader is a miss.
#pragma once

#include "device/compiler.h"

#include <limits.h>
#include <stdatomic.h>
#include <time.h>

typedef struct {
  char folders[2 * PATH_MAX]; // separated by colons; only the first is written
  size_t cap;                 // bytes in the first folder
  bool is_read_only;          // not even the time of an entry's last use is written
  atomic_bool has_warned;
} vk_cache;

typedef struct {
  vk_text target, label; // for people
  vk_image image;
} vk_entry;

void vk_entry_free(vk_entry *entry);

// False for an entry that is absent, damaged or unreadable. A hit counts as a use.
bool vk_cache_get(const vk_cache *cache, vk_hash key, vk_entry *entry);

// Adds an entry, and evicts the least recently used until the cap holds.
bool vk_cache_put(const vk_cache *cache, vk_hash key, const vk_entry *entry, vk_error *error);
// The same without evicting, which lists the whole folder. Trim after adding many.
bool vk_cache_add(const vk_cache *cache, vk_hash key, const vk_entry *entry, vk_error *error);

typedef struct {
  char path[PATH_MAX];
  size_t bytes;
  struct timespec used;
  bool is_writable; // it lies in the first folder
} vk_cache_file;

// Calls `visit` for the entries of every folder, the most recently used of each first.
bool vk_cache_each(const vk_cache *cache, void (*visit)(const vk_cache_file *, void *), void *data,
                   vk_error *error);
bool vk_cache_read_file(const char *path, vk_entry *entry);

// Whether any entry would load on a GPU of this architecture, with a driver of this major version.
bool vk_cache_serves(const vk_cache *cache, int arch, int driver);

// Evicts from the first folder until it holds at most `cap` bytes, and sweeps up what killed
// writers left there.
bool vk_cache_trim(const vk_cache *cache, size_t cap, vk_error *error);
