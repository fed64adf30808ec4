#include "base/error.h"

#include "base/hash.h"
#include "base/progress.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static bool is_quiet;
static vk_listener listener;
static void *listeners_context;

void vk_error_set(vk_error *error, vk_cause cause, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error->cause = cause;
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

void vk_error_prefix(vk_error *error, const char *format, ...) {
  vk_error inner = *error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  size_t used = strlen(error->message);
  int room = (int)(sizeof error->message - used - 1);
  snprintf(error->message + used, sizeof error->message - used, "%.*s", room, inner.message);
}

static void say(bool is_warning, const char *format, va_list arguments) {
  char line[sizeof(vk_error)];
  vsnprintf(line, sizeof line, format, arguments);
  vk_progress_erase();
  if (listener)
    listener(listeners_context, is_warning, line);
  else
    fprintf(stderr, "voxkiln: %s%s\n", is_warning ? "warning: " : "", line);
}

void vk_note(const char *format, ...) {
  if (is_quiet)
    return;
  va_list arguments;
  va_start(arguments, format);
  say(false, format, arguments);
  va_end(arguments);
}

void vk_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(true, format, arguments);
  va_end(arguments);
}

// Two texts that share a slot may each be said again.
void vk_warn_once(const char *format, ...) {
  static _Atomic XXH64_hash_t said[1024];
  char line[sizeof(vk_error)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  XXH64_hash_t hash = vk_hash_string((vk_hash){0}, line).low64;
  if (atomic_exchange(&said[hash % VK_COUNT(said)], hash) != hash)
    vk_warn("%s", line);
}

void vk_set_quiet(bool quiet) {
  is_quiet = quiet;
}

bool vk_is_quiet(void) {
  return is_quiet;
}

void vk_set_listener(vk_listener hear, void *context) {
  listener = hear;
  listeners_context = context;
}
