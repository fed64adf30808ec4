#include "io/ahead.h"

#include "io/pipeline.h"

#include <isa-l/crc.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
  RUN_UP = 1 << 18,                 // compressed bytes before a chunk, among which a block starts
  MOST_OUTPUT = 3 * VK_AHEAD_CHUNK, // data that shrinks more is quick to decode on one core
  LEAST_CORES = 4,                  // to make up for decoding twice
  MOST_CORES = 16,
  WINDOW = ISAL_DEF_HIST_SIZE,
  ADLER_BASE = 65521,
};

typedef struct vk_guess {
  struct inflate_state before, after; // the chunk
  size_t size;                        // of its output
  uint32_t checksum;                  // of that alone
  uint8_t window[WINDOW];             // the true one
  uint8_t in[RUN_UP + VK_AHEAD_CHUNK], out[2][MOST_OUTPUT];
} guess;

// 57 of them or more.
static uint64_t bits_at(const uint8_t *bytes, size_t bit) {
  uint64_t bits;
  memcpy(&bits, bytes + bit / 8, sizeof bits);
  return bits >> bit % 8;
}

// One with codes of its own that is not the last, by RFC 1951, 3.2.7: its counts are in range, and
// its code for the lengths of codes is complete.
static bool may_start_block(const uint8_t *bytes, size_t bit) {
  uint64_t head = bits_at(bytes, bit);
  if ((head & 7) != 4 || (head >> 3 & 31) > 29 || (head >> 8 & 31) > 29)
    return false;
  uint64_t lengths = bits_at(bytes, bit + 17);
  unsigned share = 0; // of all codes, in 128ths
  for (uint64_t count = (head >> 13 & 15) + 4; count > 0; count--, lengths >>= 3)
    share += lengths & 7 ? 128u >> (lengths & 7) : 0;
  return share == 128;
}

// Or NULL if output is still waiting there, or there has not been enough.
static uint8_t *window_of(struct inflate_state *s) {
  bool is_ready = s->tmp_out_valid >= WINDOW && s->tmp_out_processed == s->tmp_out_valid &&
                  s->write_overflow_len == 0 && s->copy_overflow_length == 0;
  return is_ready ? s->tmp_out_buffer + s->tmp_out_valid - WINDOW : NULL;
}

// Whether it has used all of the input, within the stream and within the room.
static bool decode(struct inflate_state *state, uint8_t *in, size_t size, uint8_t *out) {
  state->next_in = in, state->avail_in = (uint32_t)size;
  state->next_out = out, state->avail_out = MOST_OUTPUT;
  return isal_inflate(state) == ISAL_DECOMP_OK && state->avail_out > 0 && !state->bfinal &&
         window_of(state);
}

// What only looks like a block soon fails. The budget is for data that is made to fail late.
static bool run_up(guess *g) {
  struct inflate_state *state = &g->before;
  memset(g->window, 0, WINDOW);
  for (size_t bit = 0, spent = 0; bit / 8 + 1 < RUN_UP && spent < RUN_UP; bit++) {
    if (!may_start_block(g->in, bit))
      continue;
    size_t next = bit / 8 + 1;
    isal_inflate_init(state);
    isal_inflate_set_dict(state, g->window, WINDOW);
    state->read_in = (uint64_t)g->in[bit / 8] >> bit % 8,
    state->read_in_length = 8 - (int)(bit % 8);
    if (decode(state, g->in + next, RUN_UP - next, g->out[0]))
      return true;
    spent += RUN_UP - next - state->avail_in;
  }
  return false;
}

// The first window has the low 8 bits of each place. The second differs from it by the high 7.
static bool decode_with_marks(guess *g, int turn) {
  g->after = g->before;
  uint8_t *window = window_of(&g->after);
  for (unsigned place = 0; place < WINDOW; place++)
    window[place] = (uint8_t)(turn == 0 ? place : place ^ (128 | place >> 8));
  bool ok = decode(&g->after, g->in + RUN_UP, VK_AHEAD_CHUNK, g->out[turn]);
  g->size = MOST_OUTPUT - g->after.avail_out;
  return ok && g->size >= WINDOW;
}

// Puts the true bytes into the first output.
static void resolve(guess *g, size_t start, size_t end) {
  uint8_t *first = g->out[0];
  const uint8_t *second = g->out[1];
  for (size_t i = start; i < end; i++) {
    while (i + 8 < end && memcmp(first + i, second + i, 8) == 0)
      i += 8;
    if (first[i] != second[i])
      first[i] = g->window[((first[i] ^ second[i]) & 127) << 8 | first[i]];
  }
}

static uint64_t waiting_bits(const struct inflate_state *s) {
  return s->read_in_length < 64 ? s->read_in & ((1ULL << s->read_in_length) - 1) : s->read_in;
}

static bool have_same_codes(const struct inflate_state *a, const struct inflate_state *b) {
  return !memcmp(a->lit_huff_code.short_code_lookup, b->lit_huff_code.short_code_lookup,
                 sizeof a->lit_huff_code.short_code_lookup) &&
         !memcmp(a->dist_huff_code.short_code_lookup, b->dist_huff_code.short_code_lookup,
                 sizeof a->dist_huff_code.short_code_lookup);
}

// Only within a block. Few chunks start in the header of one.
static bool are_alike(const struct inflate_state *a, const struct inflate_state *b) {
  bool in_same_block = a->block_state == b->block_state && a->bfinal == b->bfinal &&
                       (a->block_state == ISAL_BLOCK_TYPE0
                            ? a->type0_block_len == b->type0_block_len
                            : a->block_state == ISAL_BLOCK_CODED && have_same_codes(a, b));
  return in_same_block && a->read_in_length == b->read_in_length &&
         waiting_bits(a) == waiting_bits(b);
}

// The stages' failures only end the guessing. The caller's own decoding meets whatever is wrong.
typedef struct {
  vk_ahead *ahead;
  struct inflate_state *known; // where the chunks that count end
  bool has_adler;
} guessing;

static bool make_guess(void *context, vk_block *block, vk_error *error) {
  const vk_ahead *a = ((guessing *)context)->ahead;
  guess *g = &a->guesses[block->number];
  size_t start = a->first + block->number * VK_AHEAD_CHUNK - RUN_UP;
  return (pread(a->fd, g->in, sizeof g->in, (off_t)start) == sizeof g->in && run_up(g) &&
          decode_with_marks(g, 0) && decode_with_marks(g, 1)) ||
         vk_fail(error, "no guess");
}

// Only the end of the output is needed for the next window.
static bool confirm_guess(void *context, vk_block *block, vk_error *error) {
  guessing *c = context;
  guess *g = &c->ahead->guesses[block->number];
  if (!are_alike(c->known, &g->before))
    return vk_fail(error, "a wrong guess");
  memcpy(g->window, window_of(c->known), WINDOW);
  resolve(g, g->size - WINDOW, g->size);
  c->known = &g->after;
  memcpy(window_of(c->known), g->out[0] + g->size - WINDOW, WINDOW);
  c->ahead->count++;
  return true;
}

static bool finish_guess(void *context, vk_block *block, vk_error *error) {
  const guessing *c = context;
  guess *g = &c->ahead->guesses[block->number];
  resolve(g, 0, g->size - WINDOW);
  g->checksum =
      c->has_adler ? isal_adler32(1, g->out[0], g->size) : crc32_gzip_refl(0, g->out[0], g->size);
  return true;
}

static void make_guesses(vk_ahead *a, size_t position, struct inflate_state *state) {
  if (!a->guesses) {
    a->cores = vk_least((size_t)omp_get_max_threads(), MOST_CORES);
    a->guesses = a->cores >= LEAST_CORES ? malloc(a->cores * sizeof(guess)) : NULL;
  }
  a->first = position, a->count = 0;
  guessing c = {a, state, state->crc_flag == ISAL_ZLIB};
  vk_error unused;
  if (a->guesses)
    vk_pipeline_run((vk_pipeline){NULL, make_guess, confirm_guess, &c, a->cores}, &unused);
  if (!vk_pipeline_run((vk_pipeline){NULL, finish_guess, NULL, &c, a->count}, &unused))
    a->count = 0;
  a->pause = a->count == a->cores ? 0 : VK_AHEAD_CHUNK + (a->count > 2 ? 0 : 2 * a->pause);
}

// ISA-L keeps the lower half of an Adler-32 less by 1, until the stream ends.
static uint32_t add_to_lower_half(uLong adler, uLong amount) {
  return (uint32_t)((adler & 0xffff0000) | ((adler & 0xffff) + amount) % ADLER_BASE);
}

static uint32_t checksum_after(const struct inflate_state *state, const guess *g) {
  if (state->crc_flag != ISAL_ZLIB)
    return (uint32_t)crc32_combine(state->crc, g->checksum, (z_off_t)g->size);
  uLong adler = adler32_combine(add_to_lower_half(state->crc, 1), g->checksum, (z_off_t)g->size);
  return add_to_lower_half(adler, ADLER_BASE - 1);
}

vk_span vk_ahead_take(vk_ahead *a, size_t position, struct inflate_state *state) {
  if (position >= a->first + a->count * VK_AHEAD_CHUNK + a->pause &&
      state->total_out >= VK_AHEAD_CHUNK && position >= RUN_UP && window_of(state))
    make_guesses(a, position, state);
  size_t number = (position - a->first) / VK_AHEAD_CHUNK;
  if (number >= a->count)
    return (vk_span){0};
  guess *g = &a->guesses[number];
  g->after.crc = checksum_after(state, g);
  g->after.total_out = state->total_out + (uint32_t)g->size;
  g->after.crc_flag = state->crc_flag, g->after.wrapper_flag = state->wrapper_flag;
  *state = g->after;
  return (vk_span){(const char *)g->out[0], g->size};
}

void vk_ahead_free(vk_ahead *ahead) {
  free(ahead->guesses);
  ahead->guesses = NULL;
}
