// A compiled variant, loaded on the device, with the types of its kernels and tables.
#pragma once

#include "kernel/build.h"

enum { VK_MAX_ARGUMENTS = 64, VK_ANY_DTYPE = 255 };

// These three mirror templates/prelude/signature.h.
enum { VK_IS_NUMBERS, VK_IS_BOOL, VK_IS_POINTER, VK_IS_TEXTURE, VK_IS_STRUCT };

typedef struct {
  uint8_t kind;
  uint8_t dtype, count; // of the numbers, or of what is pointed at: a float4 is 4 f32
  uint8_t is_const;
  uint32_t bytes;
} vk_type;

typedef struct {
  uint32_t count;
  vk_type arguments[VK_MAX_ARGUMENTS];
} vk_signature;

typedef struct {
  vk_span name, parameters;
  void *handle;
  vk_signature signature;
} vk_function;

typedef struct {
  vk_span name;
  void *address;
  vk_type type;
} vk_constant;

struct vk_module {
  vk_module *next;
  vk_hash key;
  int users;
  void *handle;
  vk_text source, instance; // the spans point into these
  vk_function *functions;
  vk_constant *constants;
  int function_count, constant_count;

  void *late;                              // where launch-time values go; NULL if it has none
  uint64_t late_values[VK_MAX_PARAMETERS]; // what is there now
  long long last_kernel;                   // whose values and tables are there now
};

// The variant's module for the engine's device: one already loaded, or from the cache, or compiled.
// It is the literal filling if that is at hand or asked for. Release it when done.
vk_module *vk_module_acquire(vk_engine *engine, const vk_variant *variant, const char *instance,
                             vk_error *error);
void vk_module_release(vk_module *module);

// Idle modules stay loaded for their next use. This unloads all but the `keep` most recent.
void vk_modules_unload_idle(vk_engine *engine, int keep);
