#include "io/base64.h"

#include "io/transfer.h"

#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GROUPS = 1 << 12 }; // at a time; four letters stand for three bytes

static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

typedef struct {
  int fd;
  size_t offset, position;
} stream;

static ssize_t read_some(void *cookie, char *to, size_t size) {
  stream *s = cookie;
  char text[4 * GROUPS + 1];
  unsigned char bytes[3 * GROUPS + 1];
  size_t before = s->position % 3, groups = vk_least(vk_pieces_in(before + size, 3), GROUPS);
  ssize_t got = pread(s->fd, text, 4 * groups, (off_t)(s->offset + s->position / 3 * 4));
  if (got < 0)
    return -1;
  text[got] = '\0';
  size_t length = strspn(text, LETTERS);
  length += strspn(text + length, "=");
  text[length - length % 4] = '\0';
  int count = b64_pton(text, bytes, sizeof bytes);
  size = count > (int)before ? vk_least(size, (size_t)count - before) : 0;
  memcpy(to, bytes + before, size);
  s->position += size;
  return (ssize_t)size;
}

static int seek(void *cookie, off64_t *offset, int whence) {
  stream *s = cookie;
  if (whence == SEEK_END)
    return -1;
  *offset += whence == SEEK_CUR ? (off64_t)s->position : 0;
  s->position = (size_t)*offset;
  return 0;
}

static int finish(void *cookie) {
  int status = close(((stream *)cookie)->fd);
  free(cookie);
  return status;
}

FILE *vk_base64_open(const char *path, size_t offset) {
  stream *s = malloc(sizeof *s);
  if (!s)
    return NULL;
  *s = (stream){open(path, O_RDONLY | O_CLOEXEC), offset};
  if (s->fd < 0) {
    free(s);
    return NULL;
  }
  FILE *file = fopencookie(s, "r", (cookie_io_functions_t){read_some, NULL, seek, finish});
  if (!file)
    finish(s);
  return file;
}
