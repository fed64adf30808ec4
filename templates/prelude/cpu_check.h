// How `emulate` and --check keep a kernel that strays from doing harm, and find where it does.
#pragma once

// Hidden, yet kept for calls that the compiler adds after it has dropped what is unused.
#define VK_HOOK extern "C" __attribute__((used, noinline)) VK_UNCHECKED

#ifdef VK_CHECK
#define VK_UNCHECKED __attribute__((no_sanitize("address", "bounds")))
#else
#define VK_UNCHECKED
#endif

// The C library would put this module's thread-local variables, and so its __shared__ arrays, on
// the heap. This takes the place of its function, and puts them between the engine's fences.
#if (VK_EMULATE || defined(VK_CHECK)) && !defined(VK_SANITIZE)
static void *(*vk_statics)();
VK_EXPORT_ADDRESS(vk_statics, vk_statics)
VK_HOOK void *__tls_get_addr(const size_t *module_and_offset) {
  return (char *)vk_statics() + module_and_offset[1];
}
#endif

#ifndef VK_CHECK

extern "C" void *memcpy(void *, const void *, size_t);
extern "C" void *memset(void *, int, size_t);

#else

#define VK_CALLER ((char *)__builtin_return_address(0) - 1)

// With -fsanitize=kernel-address the compiler calls one of these before each access.
#define VK_ACCESS(name, writes, size, ...)                                                         \
  VK_HOOK void __asan_##name##_noabort(void *address __VA_ARGS__) {                                \
    vk_block->touch(vk_block, address, size, writes, VK_CALLER);                                   \
  }
#define VK_ACCESSES(size) VK_ACCESS(load##size, 0, size) VK_ACCESS(store##size, 1, size)
VK_ACCESSES(1)
VK_ACCESSES(2)
VK_ACCESSES(4)
VK_ACCESSES(8)
VK_ACCESSES(16)
VK_ACCESS(loadN, 0, size, , long size)
VK_ACCESS(storeN, 1, size, , long size)

static vk_cpu_globals vk_globals;
VK_EXPORT_ADDRESS(vk_globals, vk_globals)
VK_HOOK void __asan_register_globals(void *each, long count) {
  vk_globals = {(const vk_cpu_global *)each, size_t(count)};
}
VK_HOOK void __asan_unregister_globals(void *, long) {}
VK_HOOK void __asan_handle_no_return() {}

VK_HOOK void vk_touch(const void *address, size_t size, int writes) {
  vk_block->touch(vk_block, address, size, writes, VK_CALLER);
}
inline void *vk_memcpy(void *to, const void *from, size_t size) {
  vk_touch(from, size, 0), vk_touch(to, size, 1);
  return __builtin_memcpy(to, from, size);
}
inline void *vk_memset(void *to, int byte, size_t size) {
  vk_touch(to, size, 1);
  return __builtin_memset(to, byte, size);
}
#define memcpy vk_memcpy
#define memset vk_memset

// What -fsanitize=bounds knows of an index into an array of a declared size.
struct vk_index_site {
  const char *file;
  unsigned line, column;
  const struct {
    unsigned short kind, info; // an integer's is twice the logarithm of its bits, plus 1 if signed
    char name[1];
  } * array, *index;
};
VK_HOOK void __ubsan_handle_out_of_bounds(void *data, void *value) {
  const vk_index_site &site = *(vk_index_site *)data;
  const char *slash = __builtin_strrchr(site.file, '/');
  long index = site.index->info == 2 * 5 + 1 ? int(long(value)) : long(value);
  char reason[400];
  __builtin_snprintf(reason, sizeof reason,
                     "%s:%u: the index %ld is outside an array of the type %s",
                     slash ? slash + 1 : site.file, site.line, index, &site.array->name[0]);
  vk_block->fault(vk_block, reason);
}

#endif
