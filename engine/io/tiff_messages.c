#include "io/tiff_messages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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

void vk_tiff_listen(void) {
  memset(&heard, 0, sizeof heard);
  errno = 0;
}

#if TIFFLIB_VERSION >= 20221213 // 4.5
static int on_own_error(TIFF *tiff, void *unused, const char *module, const char *format,
                        va_list arguments) {
  on_error(module, format, arguments);
  return 1;
}

static int on_own_warning(TIFF *tiff, void *unused, const char *module, const char *format,
                          va_list arguments) {
  on_warning(module, format, arguments);
  return 1;
}

// The handlers of the process may be a host's.
TIFF *vk_tiff_open_heard(int fd, const char *mode) {
  vk_tiff_listen();
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  if (!options)
    return NULL;
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_own_error, NULL);
  TIFFOpenOptionsSetWarningHandlerExtR(options, on_own_warning, NULL);
  TIFF *tiff = TIFFFdOpenExt(fd, "TIFF", mode, options);
  TIFFOpenOptionsFree(options);
  return tiff;
}
#else
TIFF *vk_tiff_open_heard(int fd, const char *mode) {
  vk_tiff_listen();
  TIFFSetErrorHandler(on_error);
  TIFFSetWarningHandler(on_warning);
  return TIFFFdOpen(fd, "TIFF", mode);
}
#endif

const char *vk_tiff_complaint(void) {
  return heard.text[0] ? heard.text : "unknown cause";
}

int vk_tiff_errno(void) {
  return heard.number;
}

bool vk_tiff_lost_tag(void) {
  return heard.lost_tag;
}
