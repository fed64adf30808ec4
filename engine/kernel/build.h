// From a variant to a cache entry. None of this needs a device.
#pragma once

#include "kernel/engine.h"
#include "kernel/unit.h"

// All that decides what is compiled.
typedef struct {
  const vk_variant *variant;
  vk_filling filling;
  const char *instance; // or empty
  vk_target target;
} vk_recipe;

// Loads the recipe's prelude too, which the functions below then rely on.
bool vk_recipe_key(vk_engine *engine, vk_recipe recipe, vk_hash *key, vk_error *error);
bool vk_recipe_unit(vk_engine *engine, vk_recipe recipe, vk_manner manner, vk_unit *unit,
                    vk_error *error);

// Compiles, and stores the entry. A cache that cannot be written costs one warning.
bool vk_build(vk_engine *engine, vk_recipe recipe, vk_entry *entry, vk_error *error);

// The entry from the cache, or else built.
bool vk_fetch_or_build(vk_engine *engine, vk_recipe recipe, vk_entry *entry, vk_error *error);

// Makes sure that the cache has each recipe, compiling on `jobs` threads. It goes on past a
// failure, leaving the message in failures[i] for the caller to free; false is for an interruption,
// a compiler that is missing or a cache that is too small.
bool vk_precompile(vk_engine *engine, const vk_recipe *recipes, int count, int jobs,
                   char **failures, vk_error *error);
