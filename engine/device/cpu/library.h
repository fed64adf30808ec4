// A module that was compiled for the CPU, loaded from memory.
#pragma once

#include "cpu_abi.h"
#include "device/device.h"

typedef struct vk_library vk_library;

typedef struct vk_cpu_function {
  vk_cpu_kernel *kernel;
  const vk_library *library;
  struct vk_cpu_function *next;
} vk_cpu_function;

struct vk_library {
  void *handle;
  int fd; // stays open: the loader tells libraries apart by their path, which holds this number
  vk_cpu_function *functions;
  vk_span code;
  const char *start; // of its image
  size_t bytes;
  // Its thread-local variables, where the engine keeps them: their first values, and their size.
  vk_span statics;
  size_t static_bytes;
  const vk_cpu_globals *globals; // NULL unless it checks its addresses
};

// `statics` gives the calling thread's memory for the thread-local variables.
vk_library *vk_library_load(const vk_text *binary, void *(*statics)(void), vk_error *error);
void vk_library_unload(vk_library *library);

vk_cpu_function *vk_library_function(vk_library *library, vk_symbol symbol); // or NULL
void *vk_library_variable(const vk_library *library, vk_symbol symbol);      // or NULL

// Adds "file.cu:12: " for an instruction of a checked library, if binutils can tell.
void vk_library_locate(const vk_library *library, const void *instruction, vk_text *place);
