#include "device/cpu/library.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A module's variables are local to it. The prelude exports a pointer to each that we may need.
static void *exported(const vk_library *library, const char *name) {
  char symbol[96];
  snprintf(symbol, sizeof symbol, "vk_address_of_%s", name);
  void **address = dlsym(library->handle, symbol);
  return address ? *address : NULL;
}

static void read_segments(vk_library *library, const vk_text *binary, void *(*statics)(void)) {
  void *(**hook)(void) = (void *(**)(void))exported(library, "vk_statics");
  Dl_info image;
  if (!hook || !dladdr((void *)hook, &image))
    return;
  *hook = statics;
  library->start = image.dli_fbase;
  const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)binary->data;
  const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(binary->data + header->e_phoff);
  for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
    if (segment->p_type == PT_LOAD)
      library->bytes = segment->p_vaddr + segment->p_memsz;
    if (segment->p_type == PT_TLS) {
      library->statics = (vk_span){library->start + segment->p_vaddr, segment->p_filesz};
      library->static_bytes = segment->p_memsz;
    }
  }
}

// The linker puts the dynamic section after the code.
static void find_code(vk_library *library) {
  const struct link_map *map;
  Dl_info image;
  if (dlinfo(library->handle, RTLD_DI_LINKMAP, (void *)&map) == 0 && dladdr(map->l_ld, &image))
    library->code =
        (vk_span){image.dli_fbase, (size_t)((char *)map->l_ld - (char *)image.dli_fbase)};
}

vk_library *vk_library_load(const vk_text *binary, void *(*statics)(void), vk_error *error) {
  vk_library *library = malloc(sizeof *library);
  if (!library) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  *library = (vk_library){.fd = memfd_create("voxkiln-kernel", MFD_CLOEXEC)};
  char path[48];
  snprintf(path, sizeof path, "/proc/self/fd/%d", library->fd);
  bool written = library->fd >= 0 && vk_write_fully(library->fd, binary->data, binary->size);
  library->handle = written ? dlopen(path, RTLD_NOW) : NULL;
  if (!library->handle) {
    vk_error_set(error, VK_FAILED, "cannot load the compiled kernel: %s",
                 written ? dlerror() : strerror(errno));
    vk_library_unload(library);
    return NULL;
  }
  find_code(library);
  read_segments(library, binary, statics);
  library->globals = exported(library, "vk_globals");
  return library;
}

void vk_library_unload(vk_library *library) {
  if (library->handle)
    dlclose(library->handle);
  close(library->fd);
  for (vk_cpu_function *next; library->functions; library->functions = next) {
    next = library->functions->next;
    free(library->functions);
  }
  free(library);
}

vk_cpu_function *vk_library_function(vk_library *library, vk_symbol symbol) {
  char name[32];
  snprintf(name, sizeof name, "vk_run_%d", symbol.number);
  vk_cpu_kernel *kernel = (vk_cpu_kernel *)dlsym(library->handle, name);
  vk_cpu_function *function = kernel ? malloc(sizeof *function) : NULL;
  if (function) {
    *function = (vk_cpu_function){kernel, library, library->functions};
    library->functions = function;
  }
  return function;
}

void *vk_library_variable(const vk_library *library, vk_symbol symbol) {
  char name[32];
  snprintf(name, sizeof name, "vk_variable_%d", symbol.number);
  return exported(library, symbol.number < 0 ? symbol.name : name);
}

// addr2line lists the calls that were inlined, from the innermost out. The prelude's say nothing,
// and one in Voxkiln's own headers says less than the line that called it.
void vk_library_locate(const vk_library *library, const void *instruction, vk_text *place) {
  char command[128], frame[PATH_MAX + 32];
  snprintf(command, sizeof command, "addr2line -i -e /proc/%d/fd/%d %zx 2>/dev/null", (int)getpid(),
           library->fd, (size_t)((const char *)instruction - library->start));
  FILE *frames = popen(command, "r"); // NOLINT(cert-env33-c): it holds only numbers
  vk_text found = {0};
  for (bool is_users = false; frames && !is_users && fgets(frame, sizeof frame, frames);) {
    if (frame[0] == '?' || strstr(frame, "/templates/prelude/"))
      continue;
    is_users = !strstr(frame, "/templates/include/") && !strstr(frame, "/templates/toolkit/");
    char *name = basename(frame), *colon = strrchr(name, ':');
    vk_text_free(&found);
    if (colon)
      vk_text_printf(&found, "%.*s:%ld: ", (int)(colon - name), name, strtol(colon + 1, NULL, 10));
  }
  if (frames)
    pclose(frames);
  vk_text_puts(place, vk_text_string(&found));
  vk_text_free(&found);
}
