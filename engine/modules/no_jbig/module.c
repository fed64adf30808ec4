// Stands in for libjbig in the packages that bundle libtiff. Debian's libtiff cannot load without
// that library, which is under the GPL. Only faxes use JBIG, and with this one they fail to decode.
#include <stddef.h>

enum { REFUSED = -1 }; // libtiff takes any result but 0 for a failure, and asks for its text

const char *jbg_strerror(int result) {
  return "this package of Voxkiln has no JBIG decoder";
}

int jbg_dec_in(void *state, unsigned char *bytes, size_t size, size_t *used) {
  return REFUSED;
}

int jbg_newlen(unsigned char *bytes, size_t size) {
  return REFUSED;
}

void jbg_dec_init(void *state) {}
void jbg_dec_free(void *state) {}

// libtiff calls these only after a decoding that worked, or to write JBIG, which we never ask for.
void jbg_dec_getimage(void) {}
void jbg_dec_getsize(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}
