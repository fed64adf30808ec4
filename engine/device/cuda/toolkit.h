// Finds this machine's NVRTC libraries, and the headers that came with each, and chooses among
// them.
#pragma once

#include "base/error.h"

#include <nvrtc.h>

#define VK_NVRTC_FUNCTIONS(X)                                                                      \
  X(nvrtcVersion)                                                                                  \
  X(nvrtcGetErrorString)                                                                           \
  X(nvrtcGetNumSupportedArchs)                                                                     \
  X(nvrtcGetSupportedArchs)                                                                        \
  X(nvrtcCreateProgram)                                                                            \
  X(nvrtcDestroyProgram)                                                                           \
  X(nvrtcAddNameExpression)                                                                        \
  X(nvrtcCompileProgram)                                                                           \
  X(nvrtcGetLoweredName)                                                                           \
  X(nvrtcGetProgramLogSize)                                                                        \
  X(nvrtcGetProgramLog)                                                                            \
  X(nvrtcGetPTXSize)                                                                               \
  X(nvrtcGetPTX)                                                                                   \
  X(nvrtcGetCUBINSize)                                                                             \
  X(nvrtcGetCUBIN)

enum { VK_MAX_ARCHS = 64, VK_MAX_TOOLKIT_FOLDERS = 8 };

// Loaded once, and kept for the life of the process.
typedef struct {
#define X(name) __typeof__(name) *(name);
  VK_NVRTC_FUNCTIONS(X)
#undef X
  char *path;
  int major, minor;
  int archs[VK_MAX_ARCHS], arch_count; // ascending; none if it did not load
  bool lacks_builtins;
  char *folders[VK_MAX_TOOLKIT_FOLDERS]; // of its headers
  int folder_count;
} vk_toolkit;

// From now on, code must load on a driver of this version: 12080 for CUDA 12.8.
void vk_toolkit_serve_driver(int version);

// The newest that knows the architecture, or else the newest that can serve it. NULL comes with
// what to install.
const vk_toolkit *vk_toolkit_for(int arch, vk_error *error);

// The highest that it knows which is not above `arch`.
int vk_toolkit_arch(const vk_toolkit *nvrtc, int arch);
