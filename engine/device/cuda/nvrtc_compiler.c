#include "device/cuda/nvrtc_compiler.h"

#include "device/cuda/negation.h"
#include "device/cuda/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

// Each option takes at least three bytes, and each folder two flags.
enum { MAX_FLAGS = VK_MAX_OPTIONS / 3 + 2 * VK_MAX_TOOLKIT_FOLDERS + 16 };

// NVRTC looks for headers in the folder of this name, so that is one which does not exist.
#define PROGRAM_NAME "/dev/null/kernel"

bool vk_nvrtc_available(int arch, vk_error *error) {
  return vk_toolkit_for(arch, error) != NULL;
}

// The prelude needs C++17, which also compiles what was written for the standards before it.
static int code_flags(const vk_compile_options *options, const char **flags) {
  int count = 0;
  flags[count++] = vk_wants_cxx20(options) ? "--std=c++20" : "--std=c++17";
  flags[count++] = "--device-as-default-execution-space";
  flags[count++] = vk_may_fuse(options) ? "--fmad=true" : "--fmad=false";
  if (getenv("VOXKILN_LINE_INFO"))
    flags[count++] = "--generate-line-info";
  for (const char *option = options->more; *option; option += strlen(option) + 1) {
    const char *name = option + strspn(option, "-");
    if (strncmp(name, "std=", 4) != 0 && strncmp(name, "fmad=", 5) != 0)
      flags[count++] = option;
  }
  return count;
}

vk_hash vk_nvrtc_identity(const vk_compile_options *options) {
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

static bool report_log(const vk_toolkit *nvrtc, nvrtcProgram program, nvrtcResult result,
                       vk_error *error) {
  vk_text log = {0};
  fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, true, &log);
  if (log.size > 0) {
    restyle_locations(log.data);
    char *tail = strstr(log.data, " in the compilation of \"" PROGRAM_NAME);
    if (tail)
      *tail = '\0';
  }
  vk_error_set(error, VK_FAILED, "%s", log.size ? log.data : nvrtc->nvrtcGetErrorString(result));
  vk_text_free(&log);
  return false;
}

// nvrtcVersion stops at the minor number; the PTX banner has the build.
static void name_compiler(const vk_toolkit *nvrtc, vk_image *image) {
  const char *build = strstr(vk_text_string(&image->ptx), ", V");
  if (build)
    vk_text_printf(&image->compiler, "NVRTC %.*s", (int)strcspn(build + 3, "\n"), build + 3);
  else
    vk_text_printf(&image->compiler, "NVRTC %d.%d", nvrtc->major, nvrtc->minor);
}

// Our own headers of C++ come first, as Debian keeps the Toolkit's among those of the host.
static int search_flags(const vk_toolkit *nvrtc, const char *standard, const char **flags) {
  int count = 0;
  for (int i = -1; standard && i < nvrtc->folder_count; i++) {
    flags[count++] = "-I";
    flags[count++] = i < 0 ? standard : nvrtc->folders[i];
  }
  return count;
}

static bool compile_program(const vk_toolkit *nvrtc, nvrtcProgram program, int arch,
                            bool is_minimal, const vk_compile_options *options,
                            const vk_program *request, vk_image *image, vk_error *error) {
  char arch_flag[32];
  snprintf(arch_flag, sizeof arch_flag, "-arch=sm_%d", vk_toolkit_arch(nvrtc, arch));
  const char *flags[MAX_FLAGS], *instance = request->instance;
  int count = code_flags(options, flags);
  count += search_flags(nvrtc, request->standard, flags + count);
  flags[count++] = arch_flag;
  flags[count++] = "--disable-warnings";
  if (is_minimal)
    flags[count++] = "--minimal";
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
  // Without the CUBIN, which would be wrong, the driver compiles the mended PTX. An older card's
  // PTX is mended too, since a newer card may run it.
  if (!vk_protect_negations(&image->ptx) || arch < 90)
    fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, false, &image->binary);
  name_compiler(nvrtc, image);
  return true;
}

static nvrtcResult create(const vk_toolkit *nvrtc, const vk_program *request,
                          nvrtcProgram *program) {
  int count = request->count;
  const char **texts = (const char **)calloc(2 * (size_t)count + 1, sizeof *texts);
  if (!texts)
    return NVRTC_ERROR_OUT_OF_MEMORY;
  const char **names = texts + count;
  count = 0;
  for (const vk_header *header = request->headers; header < request->headers + request->count;
       header++) {
    // An empty <cstddef> and its like would hide the files of those names in CUDA 11's libcu++.
    if (nvrtc->major < 12 && header->text.size == 0 && header->name[0] == 'c')
      continue;
    texts[count] = vk_text_string(&header->text);
    names[count++] = header->name;
  }
  nvrtcResult result =
      nvrtc->nvrtcCreateProgram(program, request->source.data, PROGRAM_NAME, count, texts, names);
  free((void *)texts);
  return result;
}

bool vk_nvrtc_compile(int arch, const vk_compile_options *options, const vk_program *request,
                      vk_image *image, vk_error *error) {
  const vk_toolkit *nvrtc = vk_toolkit_for(arch, error);
  if (!nvrtc)
    return false;
  // Without the declarations of textures and the runtime, a small kernel takes a seventh less time.
  bool ok = false,
       may_be_minimal = request->seems_small && nvrtc->major * 100 + nvrtc->minor >= 1208;
  for (int is_minimal = may_be_minimal; !ok && is_minimal >= 0; is_minimal--) {
    nvrtcProgram program;
    nvrtcResult result = create(nvrtc, request, &program);
    if (result != NVRTC_SUCCESS)
      return vk_fail(error, "NVRTC: %s", nvrtc->nvrtcGetErrorString(result));
    ok = compile_program(nvrtc, program, arch, is_minimal, options, request, image, error);
    nvrtc->nvrtcDestroyProgram(&program);
  }
  return ok;
}

bool vk_nvrtc_describe(int arch, vk_text *library, vk_text *folders, vk_error *error) {
  const vk_toolkit *nvrtc = vk_toolkit_for(arch, error);
  if (!nvrtc)
    return false;
  vk_text_puts(library, nvrtc->path);
  for (int i = 0; i < nvrtc->folder_count; i++)
    vk_text_printf(folders, "%s%s", i ? ", " : "", nvrtc->folders[i]);
  return true;
}
