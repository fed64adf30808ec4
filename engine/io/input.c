#include "io/input.h"

#include "base/interrupt.h"
#include "io/ahead.h"
#include "io/base64.h"
#include "io/gzip.h"
#include "io/transfer.h"

#include <bzlib.h>
#include <ctype.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1 << 16 };

struct vk_input {
  FILE *file;
  vk_codec codec;
  vk_dtype dtype;
  size_t position;
  bool in_stream; // parallel compressors write several, one after another
  vk_gzip_reader *indexed;
  struct inflate_state deflate;
  struct isal_gzip_header header; // ISA-L would forget one that spans two calls
  bool in_header;
  vk_ahead ahead;
  vk_span ready; // what is left of the bytes that came from there
  bz_stream bzip2;
  size_t run_left;
  int repeated; // the byte of that run, or EOF if its bytes follow
  char *next;
  unsigned available;
  char encoded[BLOCK], skipped[BLOCK];
};

vk_input *vk_input_open(const char *path, size_t offset, vk_codec codec, vk_dtype dtype,
                        vk_error *error) {
  vk_input *input = calloc(1, sizeof *input);
  bool is_base64 = codec == VK_BASE64 || codec == VK_BASE64_DEFLATE;
  if (input && (input->file = is_base64 ? vk_base64_open(path, offset) : fopen(path, "rbe")) &&
      (is_base64 || fseeko(input->file, (off_t)offset, SEEK_SET) == 0)) {
    input->codec = codec == VK_BASE64 ? VK_RAW : is_base64 ? VK_DEFLATE : codec;
    input->dtype = dtype;
    input->ahead.fd = fileno(input->file);
    if (codec != VK_INDEXED || (input->indexed = vk_gzip_open(path, offset, error)))
      return input;
  } else {
    vk_error_set(error, VK_FAILED, "%s", strerror(errno));
  }
  vk_input_close(input);
  return NULL;
}

static void end_stream(vk_input *input) {
  if (input->in_stream && input->codec == VK_BZIP2)
    BZ2_bzDecompressEnd(&input->bzip2);
  input->in_stream = false;
}

void vk_input_close(vk_input *input) {
  if (input && input->file) {
    end_stream(input);
    vk_gzip_close(input->indexed);
    vk_ahead_free(&input->ahead);
    fclose(input->file);
  }
  free(input);
}

static bool cut_short(const vk_input *input, vk_error *error) {
  if (ferror(input->file))
    return vk_fail(error, "%s", strerror(errno));
  return vk_fail(error, "it is cut short: its data ends before the header says it does");
}

// zlib's wrapper never starts as gzip's does.
static void begin_deflate(vk_input *input) {
  isal_inflate_init(&input->deflate);
  input->header = (struct isal_gzip_header){0};
  input->in_stream = true;
  input->in_header = input->available > 0 && *input->next == 0x1f;
  input->deflate.crc_flag = input->in_header ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
}

// ISA-L reads a few bytes ahead, which belong to the next stream.
static bool end_deflate(vk_input *input) {
  off_t ahead = input->deflate.read_in_length / 8, unused = input->available;
  end_stream(input);
  if (ahead > 0)
    input->available = 0;
  return ahead <= 0 || fseeko(input->file, -ahead - unused, SEEK_CUR) == 0;
}

// These two decode what they can, and leave in `*size` the room that they did not use.
static bool step_deflate(vk_input *input, char *to, unsigned *size) {
  struct inflate_state *state = &input->deflate;
  if (!input->in_stream)
    begin_deflate(input);
  state->next_in = (uint8_t *)input->next, state->avail_in = input->available;
  state->next_out = (uint8_t *)to, state->avail_out = *size;
  int status =
      input->in_header ? isal_read_gzip_header(state, &input->header) : isal_inflate(state);
  input->in_header &= status == ISAL_END_INPUT;
  input->available = state->avail_in, *size = state->avail_out;
  return (status == ISAL_DECOMP_OK || status == ISAL_END_INPUT) &&
         (state->block_state != ISAL_BLOCK_FINISH || end_deflate(input));
}

static bool step_bzip2(vk_input *input, char *to, unsigned *size) {
  bz_stream *stream = &input->bzip2;
  if (!input->in_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
    return false;
  input->in_stream = true;
  stream->next_in = input->next, stream->avail_in = input->available;
  stream->next_out = to, stream->avail_out = *size;
  int status = BZ2_bzDecompress(stream);
  input->available = stream->avail_in, *size = stream->avail_out;
  if (status == BZ_STREAM_END)
    end_stream(input);
  return status == BZ_OK || status == BZ_STREAM_END;
}

// Whether other cores have decoded what comes next.
static bool has_ready(vk_input *input) {
  if (input->ready.size == 0 && input->available == 0 && input->codec == VK_DEFLATE &&
      input->in_stream && !input->in_header && input->ahead.fd >= 0) {
    input->ready = vk_ahead_take(&input->ahead, (size_t)ftello(input->file), &input->deflate);
    if (input->ready.size > 0)
      fseeko(input->file, VK_AHEAD_CHUNK, SEEK_CUR);
  }
  return input->ready.size > 0;
}

// Adds to `*done` the bytes that it made, which may be none.
static bool decompress_some(vk_input *input, char *to, size_t size, size_t *done, vk_error *error) {
  if (has_ready(input)) {
    size = vk_least(size, input->ready.size);
    memcpy(to, input->ready.start, size);
    input->ready.start += size, input->ready.size -= size, *done += size;
    return vk_keep_going(error);
  }
  if (input->available == 0) {
    input->next = input->encoded;
    input->available = (unsigned)fread(input->encoded, 1, BLOCK, input->file);
  }
  unsigned offered = input->available, room = (unsigned)vk_least(size, VK_PIECE), left = room;
  if (!(input->codec == VK_DEFLATE ? step_deflate : step_bzip2)(input, to, &left))
    return vk_fail(error, "its compressed data is damaged");
  input->next += offered - input->available;
  *done += room - left;
  return (offered > 0 || left < room || cut_short(input, error)) && vk_keep_going(error);
}

// Text inside an XML element ends at the next tag.
static int next_letter(vk_input *input) {
  int c = getc_unlocked(input->file);
  if (c == '<')
    ungetc(c, input->file);
  return c == '<' ? EOF : c;
}

static int next_visible(vk_input *input) {
  int c;
  do
    c = next_letter(input);
  while (isspace(c) || c == ',');
  return c;
}

static bool parse_hex(vk_input *input, char *to, size_t *done, vk_error *error) {
  int high = next_visible(input), low = next_visible(input);
  if (low == EOF)
    return cut_short(input, error);
  if (!isxdigit(high) || !isxdigit(low))
    return vk_fail(error, "its data should be hexadecimal digits, but is not");
  *to = (char)strtol((char[]){(char)high, (char)low, '\0'}, NULL, 16);
  *done += 1;
  return true;
}

static bool parse_number(vk_input *input, char *to, size_t *done, vk_error *error) {
  char word[400]; // the longest double without an exponent
  size_t length = 0;
  for (int c = next_visible(input); c != EOF && !isspace(c) && c != ',' && length + 1 < sizeof word;
       c = next_letter(input))
    word[length++] = isprint(c) ? (char)c : '?';
  word[length] = '\0';
  if (length == 0)
    return cut_short(input, error);
  const vk_dtype_info *type = &vk_dtypes[input->dtype];
  vk_number number;
  *done += type->size;
  if (input->dtype == VK_U64 && strspn(word, "0123456789") == length) { // beyond a vk_number
    errno = 0;
    memcpy(to, &(uint64_t){strtoull(word, NULL, 10)}, type->size);
    if (errno == 0)
      return true;
  }
  return (vk_number_parse(word, &number) && vk_number_store(number, input->dtype, to)) ||
         vk_fail(error, "its data has '%.40s', but %s holds %s", word, type->name, type->holds);
}

static bool expand_run(vk_input *input, char *to, size_t size, size_t *done, vk_error *error) {
  if (input->run_left == 0) {
    int count = getc_unlocked(input->file);
    input->repeated = count < 128 ? getc_unlocked(input->file) : EOF;
    if (count < 128 && input->repeated == EOF)
      return cut_short(input, error);
    input->run_left = (size_t)count % 128;
  }
  size = vk_least(size, input->run_left);
  input->run_left -= size, *done += size;
  if (input->repeated == EOF)
    return fread(to, 1, size, input->file) == size || cut_short(input, error);
  memset(to, input->repeated, size);
  return true;
}

static bool decode(vk_input *input, char *to, size_t size, vk_error *error) {
  input->position += size;
  if (input->codec == VK_RAW)
    return fread(to, 1, size, input->file) == size || cut_short(input, error);
  bool ok = true;
  for (size_t done = 0; ok && done < size;)
    ok = input->codec == VK_HEX    ? parse_hex(input, to + done, &done, error)
         : input->codec == VK_TEXT ? parse_number(input, to + done, &done, error)
         : input->codec == VK_RUNS ? expand_run(input, to + done, size - done, &done, error)
                                   : decompress_some(input, to + done, size - done, &done, error);
  return ok;
}

static bool skip_to(vk_input *input, size_t position, vk_error *error) {
  if (input->codec == VK_RAW && position > input->position) {
    off_t gap = (off_t)(position - input->position);
    input->position = position;
    return fseeko(input->file, gap, SEEK_CUR) == 0 || vk_fail(error, "%s", strerror(errno));
  }
  bool ok = true;
  while (ok && input->position < position)
    ok = decode(input, input->skipped, vk_least(position - input->position, BLOCK), error) &&
         vk_keep_going(error);
  return ok;
}

bool vk_input_read(vk_input *input, size_t position, void *to, size_t size, vk_error *error) {
  if (input->indexed)
    return vk_gzip_read(input->indexed, position, to, size, error);
  return skip_to(input, position, error) && decode(input, to, size, error);
}

static size_t count_numbers_left(vk_input *input) {
  size_t count = 0;
  for (int c = next_visible(input); c != EOF; c = next_visible(input)) {
    count += isdigit(c) || c == '-' || c == '+' || c == '.';
    while (c != EOF && !isspace(c) && c != ',')
      c = next_letter(input);
  }
  return count;
}

bool vk_input_verify(vk_input *input, size_t size, size_t *surplus, vk_error *error) {
  bool ok = input->indexed ? vk_gzip_finish(input->indexed, error)
                           : !input->in_stream || skip_to(input, size, error);
  while (ok && input->in_stream)
    ok = decompress_some(input, input->skipped, BLOCK, &input->position, error);
  if (ok && input->codec == VK_TEXT && (ok = skip_to(input, size, error)))
    input->position += count_numbers_left(input) * vk_dtypes[input->dtype].size;
  *surplus = input->position > size ? input->position - size : 0;
  return ok;
}

// Tape drives and some programs pad a file with zeros.
static bool has_another_stream(vk_input *input) {
  for (; input->available > 0; input->available--, input->next++)
    if (*input->next != 0)
      return true;
  int c;
  while ((c = getc_unlocked(input->file)) == 0) {
  }
  return c != EOF ? ungetc(c, input->file) != EOF : ferror(input->file);
}

bool vk_input_read_some(vk_input *input, void *to, size_t *size, vk_error *error) {
  size_t room = *size;
  bool ok = true;
  for (*size = 0; ok && *size == 0 && (input->in_stream || has_another_stream(input));)
    ok = decompress_some(input, to, room, size, error);
  return ok;
}
