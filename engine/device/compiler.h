// Source in, loadable code out. Compiling needs no device, and may run on many threads at once.
#pragma once

#include "base/hash.h"
#include "base/text.h"

typedef enum { VK_CUDA, VK_CPU, VK_EMULATE } vk_device_kind;

enum { VK_MAX_OPTIONS = 1024 }; // bytes

// What code is compiled for.
typedef struct {
  vk_device_kind kind;
  int arch;        // VK_CUDA only: 90 for sm_90
  bool is_checked; // on the CPU, the code asks the engine about each address that it uses
} vk_target;

typedef struct {
  char text[16];
} vk_target_name;

vk_target_name vk_target_format(vk_target target); // "sm_90", "cpu" or "emulate"
bool vk_target_parse(const char *name, vk_target *target, vk_error *error);

typedef struct {
  bool fmad;                 // a * b + c may become one rounding
  bool one_thread;           // on `cpu`, one thread runs each block
  bool sliced;               // on a GPU, a launch may be cut along x into several
  char more[VK_MAX_OPTIONS]; // NVRTC's own, each ended by a NUL, up to an empty one
} vk_compile_options;

// The value of the last of `more` that is called `name`, or "" if it has none; else NULL. Its
// dashes do not matter.
const char *vk_find_option(const vk_compile_options *options, const char *name);
bool vk_may_fuse(const vk_compile_options *options); // by `fmad`, or as `more` says
bool vk_wants_cxx20(const vk_compile_options *options);

typedef struct {
  char name[24];
  vk_text text;
} vk_header;

typedef struct {
  vk_text source;
  vk_header *headers;
  int count;
  const char *instance; // a kernel such as "project<AlongX>" to instantiate, or empty
  const char *standard; // the folder of C++'s headers, for those of the Toolkit; or NULL
  bool seems_small;     // it mentions no texture, surface or library
} vk_program;

typedef struct {
  vk_text binary;   // a CUBIN, or a shared object
  vk_text ptx;      // empty for the CPU
  vk_text instance; // the symbol of the C++ instance that was asked for, if any
  vk_text compiler; // its name and build
} vk_image;

void vk_image_free(vk_image *image);

// Everything but the source that decides what vk_compile makes. NVRTC's version is left out, so
// that a cache serves a host with another NVRTC, or none.
vk_hash vk_compiler_identity(vk_target target, const vk_compile_options *options);

// False, with the reason, when this machine cannot compile for the target.
bool vk_compiler_available(vk_target target, vk_error *error);

bool vk_compile(vk_target target, const vk_compile_options *options, const vk_program *program,
                vk_image *image, vk_error *error);
