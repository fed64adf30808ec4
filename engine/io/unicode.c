#include "io/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

bool vk_is_utf16(vk_span bytes) {
  return bytes.size >= 2 &&
         (memcmp(bytes.start, "\xff\xfe", 2) == 0 || memcmp(bytes.start, "\xfe\xff", 2) == 0);
}

bool vk_utf16_decode(vk_span bytes, vk_text *utf8, vk_error *error) {
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)decoder == -1)
    return vk_fail(error, "this system cannot decode UTF-16; save it as UTF-8");
  char *from = (char *)bytes.start, piece[4096];
  bool ok = true;
  while (ok && bytes.size > 0) {
    char *to = piece;
    size_t room = sizeof piece;
    ok = iconv(decoder, &from, &bytes.size, &to, &room) != (size_t)-1 || errno == E2BIG;
    vk_text_add(utf8, piece, sizeof piece - room);
  }
  iconv_close(decoder);
  return ok ? vk_text_check(utf8, error) : vk_fail(error, "its UTF-16 text is damaged");
}
