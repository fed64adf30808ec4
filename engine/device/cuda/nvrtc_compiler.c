#include "device/cuda/nvrtc_compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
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

enum { MAX_ARCHS = 64, MAX_FLAGS = 8 };

typedef struct {
#define X(name) __typeof__(name) *(name);
  NVRTC_FUNCTIONS(X)
#undef X
  int major, minor;
  int archs[MAX_ARCHS], arch_count; // ascending
} library;

// Newest first. Version 13 dropped the cards before sm_75, which 12 still serves.
static const char *const SONAMES[] = {"libnvrtc.so.13", "libnvrtc.so.12"};
static library libraries[VK_COUNT(SONAMES)];
static bool tried[VK_COUNT(SONAMES)];
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static void *open_library(const char *soname) {
  const char *chosen = getenv("VOXKILN_NVRTC");
  if (chosen && *chosen)
    return dlopen(chosen, RTLD_NOW);
  void *handle = dlopen(soname, RTLD_NOW);
  if (handle)
    return handle;
  // The Toolkit's installer does not always tell the dynamic linker where it went.
  const char *toolkit = getenv("CUDA_HOME");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", soname);
  return dlopen(path, RTLD_NOW);
}

// Leaves arch_count at 0 if the library is unusable.
static void load(library *nvrtc, const char *soname) {
  void *handle = open_library(soname);
  if (!handle)
    return;
  bool complete = true;
#define X(name) complete &= (nvrtc->name = (__typeof__(name) *)dlsym(handle, #name)) != NULL;
  NVRTC_FUNCTIONS(X)
#undef X
  int count = 0;
  if (complete && nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor) == NVRTC_SUCCESS &&
      nvrtc->nvrtcGetNumSupportedArchs(&count) == NVRTC_SUCCESS && count <= MAX_ARCHS &&
      nvrtc->nvrtcGetSupportedArchs(nvrtc->archs) == NVRTC_SUCCESS)
    nvrtc->arch_count = count;
}

static const library *library_for(int arch, vk_error *error) {
  vk_error_set(error, VK_FAILED,
               "NVRTC was not found (libnvrtc.so.13 or .12); install it, or name the library in "
               "VOXKILN_NVRTC");
  for (int i = 0; i < VK_COUNT(SONAMES); i++) {
    library *nvrtc = &libraries[i];
    pthread_mutex_lock(&loading);
    if (!tried[i])
      load(nvrtc, SONAMES[i]);
    tried[i] = true;
    pthread_mutex_unlock(&loading);
    if (nvrtc->arch_count > 0 && nvrtc->archs[0] <= arch)
      return nvrtc;
    if (nvrtc->arch_count > 0)
      vk_error_set(error, VK_FAILED,
                   "NVRTC %d.%d compiles for sm_%d and newer; sm_%d needs an older NVRTC",
                   nvrtc->major, nvrtc->minor, nvrtc->archs[0], arch);
  }
  return NULL;
}

bool vk_nvrtc_available(int arch, vk_error *error) {
  return library_for(arch, error) != NULL;
}

static int code_flags(vk_compile_options options, const char **flags) {
  int count = 0;
  flags[count++] = "--std=c++17";
  flags[count++] = "--device-as-default-execution-space";
  flags[count++] = options.fmad ? "--fmad=true" : "--fmad=false";
  if (getenv("VOXKILN_LINE_INFO"))
    flags[count++] = "--generate-line-info";
  return count;
}

vk_hash vk_nvrtc_identity(vk_compile_options options) {
  const char *flags[MAX_FLAGS];
  vk_hash hash = {0};
  for (int i = 0, count = code_flags(options, flags); i < count; i++)
    hash = vk_hash_string(hash, flags[i]);
  return hash;
}

static void fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                  nvrtcResult (*get)(nvrtcProgram, char *), bool is_text, vk_text *out) {
  size_t size = 0;
  char *bytes = get_size(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
  if (bytes && get(program, bytes) == NVRTC_SUCCESS)
    vk_text_add(out, bytes, is_text ? strlen(bytes) : size);
  else
    out->failed = true;
  free(bytes);
}

// Turns "file(12): error" into "file:12: error", as other compilers and editors have it.
static void restyle_locations(char *log) {
  for (char *close = strstr(log, "): "); close; close = strstr(close + 1, "): ")) {
    char *open = close;
    while (open > log && open[-1] >= '0' && open[-1] <= '9')
      open--;
    if (open == close || open == log || open[-1] != '(')
      continue;
    open[-1] = ':';
    memmove(close, close + 1, strlen(close));
  }
}

static bool report_log(const library *nvrtc, nvrtcProgram program, nvrtcResult result,
                       vk_error *error) {
  vk_text log = {0};
  fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, true, &log);
  if (log.size > 0)
    restyle_locations(log.data);
  vk_error_set(error, VK_FAILED, "%s", log.size ? log.data : nvrtc->nvrtcGetErrorString(result));
  vk_text_free(&log);
  return false;
}

// nvrtcVersion stops at the minor number; the PTX banner has the build.
static void name_compiler(const library *nvrtc, vk_image *image) {
  const char *build = strstr(vk_text_string(&image->ptx), ", V");
  if (build)
    vk_text_printf(&image->compiler, "NVRTC %.*s", (int)strcspn(build + 3, "\n"), build + 3);
  else
    vk_text_printf(&image->compiler, "NVRTC %d.%d", nvrtc->major, nvrtc->minor);
}

static bool compile_program(const library *nvrtc, nvrtcProgram program, int arch,
                            vk_compile_options options, const char *instance, vk_image *image,
                            vk_error *error) {
  // A card newer than this NVRTC runs the PTX of the newest architecture that it knows.
  int newest = nvrtc->archs[nvrtc->arch_count - 1];
  char arch_flag[32];
  snprintf(arch_flag, sizeof arch_flag, "-arch=sm_%d", arch < newest ? arch : newest);
  const char *flags[MAX_FLAGS];
  int count = code_flags(options, flags);
  flags[count++] = arch_flag;
  flags[count++] = "--disable-warnings";
  if (nvrtc->major * 100 + nvrtc->minor >= 1209)
    flags[count++] = "--no-cache"; // its own cache would open the driver

  nvrtcResult result = *instance ? nvrtc->nvrtcAddNameExpression(program, instance) : NVRTC_SUCCESS;
  if (result == NVRTC_SUCCESS)
    result = nvrtc->nvrtcCompileProgram(program, count, flags);
  const char *symbol = "";
  if (result == NVRTC_SUCCESS && *instance)
    result = nvrtc->nvrtcGetLoweredName(program, instance, &symbol);
  if (result != NVRTC_SUCCESS)
    return report_log(nvrtc, program, result, error);

  vk_text_puts(&image->instance, symbol);
  fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, true, &image->ptx);
  fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, false, &image->binary);
  name_compiler(nvrtc, image);
  return true;
}

bool vk_nvrtc_compile(int arch, vk_compile_options options, const vk_text *source,
                      const char *instance, vk_image *image, vk_error *error) {
  const library *nvrtc = library_for(arch, error);
  if (!nvrtc)
    return false;
  nvrtcProgram program;
  nvrtcResult result = nvrtc->nvrtcCreateProgram(&program, source->data, "kernel", 0, NULL, NULL);
  if (result != NVRTC_SUCCESS)
    return vk_fail(error, "NVRTC: %s", nvrtc->nvrtcGetErrorString(result));
  bool ok = compile_program(nvrtc, program, arch, options, instance, image, error);
  nvrtc->nvrtcDestroyProgram(&program);
  return ok;
}
