#include "device/cuda/toolkit.h"

#include "base/file.h"
#include "device/cuda/nvrtc_compiler.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CANDIDATES = 32 };

// Newest first. All of CUDA 11 from 11.2 on has the last.
static const char *const SONAMES[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};

typedef struct {
  char *name; // for dlopen
  bool is_tried;
  vk_toolkit loaded;
} candidate;

static candidate candidates[MOST_CANDIDATES];
static int candidate_count, driver_version;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Where to look -----------------------------------------------------------------------------------

static void add_candidate(const char *name, size_t size) {
  char *copy = candidate_count < MOST_CANDIDATES && size > 0 ? strndup(name, size) : NULL;
  for (int i = 0; copy && i < candidate_count; i++)
    if (!strcmp(candidates[i].name, copy)) {
      free(copy);
      return;
    }
  if (copy)
    candidates[candidate_count++].name = copy;
}

// The paths that begin with the folder `root`, taken as it is, and go on as `pattern` has it.
static glob_t matching(vk_span root, const char *pattern, const char *file) {
  vk_text text = {0};
  for (size_t i = 0; i < root.size; i++)
    vk_text_printf(&text, "%s%c", root.start[i] == '/' ? "" : "\\", root.start[i]);
  vk_text_printf(&text, "/%s/%s", pattern, file);
  glob_t paths = {0};
  if (!text.failed)
    glob(text.data, GLOB_BRACE, NULL, &paths);
  vk_text_free(&text);
  return paths;
}

// `roots` are parted by colons.
static void add_under(const char *roots, const char *pattern, const char *soname) {
  for (const char *end; roots && *roots; roots = end + (*end == ':')) {
    end = strchrnul(roots, ':');
    glob_t paths = matching((vk_span){roots, (size_t)(end - roots)}, pattern, soname);
    char real[PATH_MAX];
    for (size_t i = 0; i < paths.gl_pathc; i++)
      if (realpath(paths.gl_pathv[i], real))
        add_candidate(real, strlen(real));
    globfree(&paths);
  }
}

#define IN_WHEELS "nvidia/{cu[0-9]*,cuda_nvrtc}/lib"
#define IN_PREFIX "{lib64,lib,lib/python3*/{site,dist}-packages/" IN_WHEELS "}"

static char own_folder[PATH_MAX];

// After the dynamic linker's own: neither the Toolkit's installer nor pip tells it of the library.
static const struct {
  const char *variable, *pattern, *roots;
} PLACES[] = {
    {0},
    {NULL, "../../" IN_WHEELS, own_folder}, // beside our own wheel
    {"CUDA_HOME", IN_PREFIX},
    {"CUDA_PATH", IN_PREFIX},
    {"VIRTUAL_ENV", IN_PREFIX},
    {"CONDA_PREFIX", IN_PREFIX},
    {"PYTHONPATH", IN_WHEELS},
    {NULL, "{cuda,cuda-*}/lib64", "/usr/local:/opt"},
    {"PATH", "../" IN_PREFIX},
    {"HOME", ".local/" IN_PREFIX},
};

static void search(int place, const char *soname) {
  const char *variable = PLACES[place].variable, *pattern = PLACES[place].pattern;
  if (pattern)
    add_under(variable ? getenv(variable) : PLACES[place].roots, pattern, soname);
  else
    add_candidate(soname, strlen(soname));
}

// It looks no further than it must, since all the places take a thousand system calls.
static bool has_candidate(int index) {
  static int searched;
  const char *chosen = getenv("VOXKILN_NVRTC");
  int places = VK_COUNT(PLACES), searches = chosen && *chosen ? 0 : places * VK_COUNT(SONAMES);
  for (const char *end; chosen && *chosen; chosen = end + (*end == ':')) {
    end = strchrnul(chosen, ':');
    add_candidate(chosen, (size_t)(end - chosen));
  }
  if (searched == 0)
    vk_own_folder(own_folder);
  for (; index >= candidate_count && searched < searches; searched++)
    search(searched % places, SONAMES[searched / places]);
  return index < candidate_count;
}

static vk_span folder_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (vk_span){path, (size_t)(slash - path)} : vk_span_of(".");
}

// CUDA 13 keeps CUB and libcu++ in cccl/. Before it, each wheel has a folder of its own.
static void add_headers(vk_toolkit *nvrtc, vk_span libraries) {
  bool is_wheel =
      libraries.size > 15 && !strncmp(libraries.start + libraries.size - 15, "/cuda_nvrtc/lib", 15);
  const char *pattern = is_wheel ? "../../{cuda_runtime,cuda_cccl,cuda_nvcc,curand}/include"
                                 : "{..,../..}/include{,/cccl}";
  glob_t marks = matching(libraries, pattern, "{cuda_fp16.h,cub,crt,curand_kernel.h}");
  for (size_t i = 0; i < marks.gl_pathc && nvrtc->folder_count < VK_MAX_TOOLKIT_FOLDERS; i++) {
    *strrchr(marks.gl_pathv[i], '/') = '\0';
    bool is_again = i > 0 && !strcmp(marks.gl_pathv[i], marks.gl_pathv[i - 1]);
    char *folder = is_again ? NULL : realpath(marks.gl_pathv[i], NULL);
    if (folder)
      nvrtc->folders[nvrtc->folder_count++] = folder;
  }
  globfree(&marks);
}

// A library that came without headers borrows another installation's.
static void find_headers(vk_toolkit *nvrtc) {
  add_headers(nvrtc, folder_of(nvrtc->path));
  char soname[32], libraries[PATH_MAX];
  snprintf(soname, sizeof soname, "/libnvrtc.so.%d", nvrtc->major);
  for (int i = 0; nvrtc->folder_count == 0 && has_candidate(i); i++)
    if (strstr(candidates[i].name, soname))
      add_headers(nvrtc, folder_of(candidates[i].name));
  const char *home = getenv("CUDA_HOME");
  snprintf(libraries, sizeof libraries, "%s/include", home ? home : "/usr/local/cuda");
  if (nvrtc->folder_count == 0)
    add_headers(nvrtc, vk_span_of(libraries));
}

// Loading -----------------------------------------------------------------------------------------

// NVRTC opens its builtins by name at its first compile, and a wheel's lie on no search path.
static bool finds_builtins(const vk_toolkit *nvrtc) {
  char path[PATH_MAX + 48];
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", VK_SPAN(folder_of(nvrtc->path)),
           nvrtc->major, nvrtc->minor);
  nvrtcProgram program;
  if (dlopen(path, RTLD_NOW) ||
      nvrtc->nvrtcCreateProgram(&program, "", "empty", 0, NULL, NULL) != NVRTC_SUCCESS)
    return true;
  nvrtcResult result = nvrtc->nvrtcCompileProgram(program, 0, NULL);
  nvrtc->nvrtcDestroyProgram(&program);
  return result != NVRTC_ERROR_BUILTIN_OPERATION_FAILURE;
}

static void load(vk_toolkit *nvrtc, const char *name) {
  void *handle = dlopen(name, RTLD_NOW);
  if (!handle)
    return;
  bool complete = true;
#define X(name) complete &= (nvrtc->name = (__typeof__(name) *)dlsym(handle, #name)) != NULL;
  VK_NVRTC_FUNCTIONS(X)
#undef X
  int count = 0;
  Dl_info library;
  if (!complete || nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor) != NVRTC_SUCCESS ||
      nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > VK_MAX_ARCHS ||
      nvrtc->nvrtcGetSupportedArchs(nvrtc->archs) != NVRTC_SUCCESS ||
      !dladdr((void *)nvrtc->nvrtcVersion, &library) ||
      !(nvrtc->path = realpath(library.dli_fname, NULL)))
    return;
  nvrtc->arch_count = count;
  nvrtc->lacks_builtins = !finds_builtins(nvrtc);
  find_headers(nvrtc);
}

// Choosing ----------------------------------------------------------------------------------------

void vk_toolkit_serve_driver(int version) {
  pthread_mutex_lock(&lock);
  driver_version = version;
  pthread_mutex_unlock(&lock);
}

int vk_toolkit_arch(const vk_toolkit *nvrtc, int arch) {
  int highest = 0;
  for (int i = 0; i < nvrtc->arch_count && nvrtc->archs[i] <= arch; i++)
    highest = nvrtc->archs[i];
  return highest;
}

// A CUBIN loads on any driver of its major version, and on later cards of its generation. For
// another generation the driver compiles the PTX, which must then be no newer than the driver.
static bool serves(const vk_toolkit *nvrtc, int arch, vk_error *error) {
  int major = nvrtc->major, minor = nvrtc->minor, target = vk_toolkit_arch(nvrtc, arch);
  int needed = 1000 * major + (target / 10 == arch / 10 ? 0 : 10 * minor);
  if (target == 0)
    return vk_fail(error, "NVRTC %d.%d compiles for sm_%d and newer; sm_%d needs an older NVRTC",
                   major, minor, nvrtc->archs[0], arch);
  if (driver_version > 0 && needed > driver_version)
    return vk_fail(error, "NVRTC %d.%d is too new for the driver, which is for CUDA %d.%d", major,
                   minor, driver_version / 1000, driver_version % 1000 / 10);
  return !nvrtc->lacks_builtins ||
         vk_fail(error, "%s cannot compile without libnvrtc-builtins.so.%d.%d beside it",
                 nvrtc->path, major, minor);
}

static void advise(int arch, vk_error *error) {
  enum { OLDEST_FOR_13 = 75, OLDEST_FOR_12 = 50 };
  int major = arch >= OLDEST_FOR_13 ? 13 : arch >= OLDEST_FOR_12 ? 12 : 11;
  if (driver_version > 0 && driver_version / 1000 < major)
    major = driver_version / 1000;
  vk_error reason = *error;
  vk_error_set(error, VK_FAILED,
               "%s; install the CUDA Toolkit %d or `pip install nvidia-cuda-nvrtc%s`, or name the "
               "library in VOXKILN_NVRTC",
               reason.message, major,
               major == 13   ? ""
               : major == 12 ? "-cu12"
                             : "-cu11");
}

const vk_toolkit *vk_toolkit_for(int arch, vk_error *error) {
  const vk_toolkit *best = NULL;
  vk_error_set(error, VK_FAILED, "NVRTC was not found (libnvrtc.so.13, .12 or .11.2)");
  pthread_mutex_lock(&lock);
  for (int i = 0; !(best && vk_toolkit_arch(best, arch) == arch) && has_candidate(i); i++) {
    vk_toolkit *nvrtc = &candidates[i].loaded;
    if (!candidates[i].is_tried)
      load(nvrtc, candidates[i].name);
    candidates[i].is_tried = true;
    if (nvrtc->arch_count > 0 && serves(nvrtc, arch, error) &&
        (!best || vk_toolkit_arch(nvrtc, arch) > vk_toolkit_arch(best, arch)))
      best = nvrtc;
  }
  if (!best)
    advise(arch, error);
  pthread_mutex_unlock(&lock);
  return best;
}

bool vk_nvrtc_is_installed(void) {
  bool is_installed = false;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < candidate_count; i++)
    is_installed |= candidates[i].loaded.arch_count > 0;
  pthread_mutex_unlock(&lock);
  return is_installed;
}
