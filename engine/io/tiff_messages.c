#include "io/tiff_messages.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tiffio.h>

static _Thread_local struct {
  char text[256];
  int number;
  bool lost_tag;
} heard;

static void on_error(const char *module, const char *format, va_list arguments) {
  if (heard.text[0] != '\0')
    return;
  heard.number = errno;
  vsnprintf(heard.text, sizeof heard.text, format, arguments);
}

// The other warnings are about tags that libtiff does not know or has repaired.
static void on_warning(const char *module, const char *format, va_list arguments) {
  heard.lost_tag |= strstr(format, "IO error") != NULL;
}

static void set_handlers(void) {
  TIFFSetErrorHandler(on_error);
  TIFFSetWarningHandler(on_warning);
}

void vk_tiff_listen(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, set_handlers);
  memset(&heard, 0, sizeof heard);
  errno = 0;
}

const char *vk_tiff_complaint(void) {
  return heard.text[0] ? heard.text : "unknown cause";
}

int vk_tiff_errno(void) {
  return heard.number;
}

bool vk_tiff_lost_tag(void) {
  return heard.lost_tag;
}
