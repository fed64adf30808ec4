#include "io/mesh/binvox.h"

#include "io/mesh/scanner.h"

#include <math.h>
#include <string.h>

static bool read_field(vk_scanner *s, vk_span word, vk_binvox *b, vk_error *error) {
  if (vk_word_is(word, "dim"))
    return vk_scan_count(s, "voxels", &b->sides[0], error) &&
           vk_scan_count(s, "voxels", &b->sides[1], error) &&
           vk_scan_count(s, "voxels", &b->sides[2], error);
  if (vk_word_is(word, "translate"))
    return vk_scan_numbers(s, b->translate, 3, error) &&
           (isfinite(b->translate[0] + b->translate[1] + b->translate[2]) ||
            vk_fail(error, "translate must be finite"));
  if (vk_word_is(word, "scale"))
    return vk_scan_numbers(s, &b->scale, 1, error) &&
           ((b->scale > 0 && isfinite(b->scale)) ||
            vk_fail(error, "scale must be finite and above 0, not %g", b->scale));
  return vk_fail_expected(error, "dim, translate, scale or data", word);
}

static bool read_header(vk_scanner *s, vk_binvox *b, vk_error *error) {
  if (s->end - s->at < 7 || memcmp(s->at, "#binvox", 7) != 0)
    return vk_fail(error, "it is no binvox file, which starts with #binvox");
  for (vk_span word; !vk_word_is(word = vk_scan_next_word(s), "data"); vk_scan_skip_line(s))
    if (!read_field(s, word, b, error))
      return false;
  return (b->sides[0] && b->sides[1] && b->sides[2]) ||
         vk_fail(error, "its header needs a dim line of three numbers above 0");
}

bool vk_binvox_open(vk_span file, vk_binvox *b, vk_error *error) {
  vk_scanner s = vk_scan(file);
  *b = (vk_binvox){.scale = 1};
  if (!read_header(&s, b, error))
    return vk_fail_at_line(&s, error);
  vk_scan_next_line(&s);
  b->runs = (vk_span){s.at, (size_t)(s.end - s.at) / 2 * 2};
  size_t held = 0;
  for (size_t i = 1; i < b->runs.size; i += 2)
    held += (uint8_t)b->runs.start[i];
  double promised = (double)b->sides[0] * (double)b->sides[1] * (double)b->sides[2];
  return (double)held == promised ||
         vk_fail(error, "it is %s: its header promises %.0f voxels, but it holds %zu",
                 (double)held < promised ? "cut short" : "too long", promised, held);
}

size_t vk_binvox_decode(vk_binvox *b, uint8_t *voxels, size_t room) {
  size_t done = 0;
  for (; b->runs.size > 0; b->runs.start += 2, b->runs.size -= 2) {
    size_t length = (uint8_t)b->runs.start[1];
    if (length > room - done)
      break;
    memset(voxels + done, b->runs.start[0], length);
    done += length;
  }
  return done;
}

void vk_binvox_encode(const uint8_t *voxels, size_t count, vk_text *runs) {
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && end - first < UINT8_MAX && !voxels[end] == !voxels[first])
      end++;
    vk_text_add(runs, (uint8_t[]){voxels[first] != 0, (uint8_t)(end - first)}, 2);
  }
}
