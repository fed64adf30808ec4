// A compiled variant, loaded on the device, with the types of its kernels and tables.
#pragma once

#include "kernel/build.h"

enum { VK_MAX_ARGUMENTS = 64, VK_ANY_DTYPE = 255 };

// These three mirror templates/prelude/signature.h.
enum {
  VK_IS_NUMBERS,
  VK_IS_BOOL,
  VK_IS_POINTER,
  VK_IS_TEXTURE,
  VK_IS_STRUCT,
  VK_IS_SURFACE,
  VK_IS_HALF,
  VK_IS_BFLOAT,
};

typedef struct {
  uint8_t kind;
  uint8_t dtype, count; // of the numbers, or of what is pointed at: a float4 is 4 f32
  uint8_t is_const;
  uint32_t bytes;
} vk_type;

// A type is a tree, which lies in an array with each node before its children. Those are a struct's
// fields, an array's element, or the struct that an argument points at.
typedef struct {
  vk_type type;
  uint32_t offset, length; // within its struct; and an array's, else 0
  uint16_t nodes;          // with all that are below it
  bool may_overlap;        // it is in a union
  bool is_fixed;           // it is const itself, as a pointer to const is not
  char name[44];           // a field's, cut to fit
} vk_node;

typedef struct {
  const vk_declared *declared;
  const char *name;
  void *handle;   // a kernel's, or a variable's address
  vk_node *types; // one tree for each of a kernel's arguments, or the variable's own
  int count;      // of those trees
} vk_member;

typedef struct {
  vk_member *each;
  int count;
} vk_members;

struct vk_module {
  vk_module *next;
  vk_hash key;
  int users;
  void *handle;
  vk_text instance;
  vk_declared *declared;
  int declared_count;
  vk_members functions, variables;

  void *slice; // where a launch's slice goes; NULL unless it is to be launched in slices
  void *late;  // where launch-time values go; NULL if it has none
  uint64_t late_values[VK_MAX_PARAMETERS]; // what is there now
  long long last_kernel;                   // whose values and tables are there now
};

// The variant's module for the engine's device: one already loaded, or from the cache, or compiled.
// It is the literal filling if that is at hand or asked for. Release it when done.
vk_module *vk_module_acquire(vk_engine *engine, const vk_variant *variant, const char *instance,
                             vk_error *error);
void vk_module_release(vk_module *module);

// The one of that name or, with `by_end`, the only one that has it in some namespace. Else NULL.
const vk_member *vk_find_member(vk_members members, const char *name, bool by_end);
void vk_list_members(vk_members members, vk_text *names);

// Idle modules stay loaded for their next use. This unloads all but the `keep` most recent.
void vk_modules_unload_idle(vk_engine *engine, int keep);
