// How the engine reports trouble: a function that can fail returns false (or NULL) and fills a
// vk_error. Nothing below bind/ exits, aborts or raises.
#pragma once

#include <stdbool.h>

#define VK_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define VK_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef enum {
  VK_FAILED,
  VK_OUT_OF_MEMORY, // device memory: freeing some and trying again may succeed
  VK_INTERRUPTED,
  VK_NOT_COMPILED, // a kernel is not in the cache, and may not or cannot be compiled
  VK_STRAYED,      // a kernel went outside its memory, at a line that a checked run would find
} vk_cause;

typedef struct {
  vk_cause cause;
  char message[4096]; // room for the first few errors of a compiler's log
} vk_error;

void vk_error_set(vk_error *error, vk_cause cause, const char *format, ...) VK_PRINTF(3);
void vk_error_prefix(vk_error *error, const char *format, ...) VK_PRINTF(2);

// These are expressions worth false, for `return vk_fail(...)`. They are macros so that static
// analysis sees the value.
#define vk_fail_with(error, cause, ...) (vk_error_set(error, cause, __VA_ARGS__), false)
#define vk_fail(error, ...) vk_fail_with(error, VK_FAILED, __VA_ARGS__)
#define vk_fail_within(error, ...) (vk_error_prefix(error, __VA_ARGS__), false)
#define vk_fail_host_memory(error) vk_fail(error, "out of host memory")

// One line on standard error. A note is silenced by vk_set_quiet; a warning is not.
void vk_note(const char *format, ...) VK_PRINTF(1);
void vk_warn(const char *format, ...) VK_PRINTF(1);
void vk_warn_once(const char *format, ...) VK_PRINTF(1); // for each text
void vk_set_quiet(bool quiet);
bool vk_is_quiet(void);

// Takes the place of standard error for them, unless it is NULL.
typedef void (*vk_listener)(void *context, bool is_warning, const char *text);
void vk_set_listener(vk_listener hear, void *context);
