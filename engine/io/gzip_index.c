#include "io/gzip.h"
#include "io/transfer.h"

#include <fcntl.h>
#include <isa-l/crc.h>
#include <string.h>
#include <unistd.h>

enum { HAS_EXTRA = 4, FASTEST = 4, UNIX = 3, EMPTY_LAST_BLOCK = 3 }; // RFC 1952 and 1951

size_t vk_gzip_span_count(const vk_gzip_index *index) {
  return vk_pieces_in(index->size, index->span_bytes);
}

static size_t size_of(const vk_gzip_index *index) {
  return offsetof(vk_gzip_index, spans) + vk_gzip_span_count(index) * sizeof(vk_gzip_span);
}

uint32_t vk_gzip_index_checksum(const vk_gzip_index *index) {
  size_t skipped = sizeof index->checksum;
  return crc32_gzip_refl(0, (const uint8_t *)index + skipped, size_of(index) - skipped);
}

vk_gzip_head vk_gzip_head_of(const vk_gzip_index *index) {
  uint16_t size = (uint16_t)size_of(index);
  return (vk_gzip_head){
      {0x1f, 0x8b, 8, HAS_EXTRA, 0, 0, 0, 0, FASTEST, UNIX}, size + 4, {'V', 'k'}, size};
}

vk_gzip_tail vk_gzip_tail_of(const vk_gzip_index *index) {
  vk_gzip_span last = index->spans[vk_gzip_span_count(index) - 1];
  return (vk_gzip_tail){EMPTY_LAST_BLOCK, last.checksum, (uint32_t)index->size};
}

static bool read_index(int fd, size_t offset, vk_gzip_index *index) {
  vk_gzip_head head;
  if (pread(fd, &head, sizeof head, (off_t)offset) != sizeof head ||
      head.index_size < offsetof(vk_gzip_index, spans) || head.index_size > sizeof *index ||
      pread(fd, index, head.index_size, (off_t)(offset + sizeof head)) != head.index_size ||
      index->size == 0 || index->span_bytes == 0 || vk_gzip_span_count(index) > VK_GZIP_MOST_SPANS)
    return false;
  vk_gzip_head expected = vk_gzip_head_of(index);
  return memcmp(&head, &expected, sizeof head) == 0 &&
         index->checksum == vk_gzip_index_checksum(index);
}

// The spans follow one another, and then the tail ends the file.
static bool fits_file(int fd, size_t offset, const vk_gzip_index *index) {
  uint64_t end = 0;
  for (size_t i = 0; i < vk_gzip_span_count(index); end = index->spans[i++].end)
    if (index->spans[i].end <= end || index->spans[i].end > INT64_MAX / 2)
      return false;
  vk_gzip_tail expected = vk_gzip_tail_of(index);
  char tail[sizeof expected + 1];
  off_t at = (off_t)(offset + sizeof(vk_gzip_head) + size_of(index) + end);
  return pread(fd, tail, sizeof tail, at) == sizeof expected &&
         memcmp(tail, &expected, sizeof expected) == 0;
}

bool vk_gzip_find_index(const char *path, size_t offset, vk_gzip_index *index) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  bool is_found = read_index(fd, offset, index) && fits_file(fd, offset, index);
  close(fd);
  return is_found;
}
