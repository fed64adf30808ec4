#include "unit.h"

#include "base/file.h"
#include "kernel/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BINARY_BYTES = 1000, ENTRY_BYTES = 1080 };

static vk_cache cache = {.folders = "a/cache", .cap = 1 << 20};

static vk_hash key_of(int number) {
  return vk_hash_add((vk_hash){0}, &number, sizeof number);
}

static bool put(int number) {
  char binary[BINARY_BYTES] = {0};
  snprintf(binary, sizeof binary, "%d", number);
  vk_entry entry = {.target = {"sm_90", 5}, .image = {{binary, sizeof binary}, {"ptx", 3}}};
  return vk_cache_put(&cache, key_of(number), &entry, &error);
}

// A hit must also be the right entry, whole.
static bool has(int number) {
  vk_entry entry;
  if (!vk_cache_get(&cache, key_of(number), &entry))
    return false;
  vk_number_text expected = vk_number_format(vk_integer(number), false);
  ck_assert_str_eq(entry.image.binary.data, expected.text);
  ck_assert(entry.image.binary.size == BINARY_BYTES && !strcmp(entry.image.ptx.data, "ptx"));
  vk_entry_free(&entry);
  return true;
}

typedef struct {
  size_t bytes;
  char newest[PATH_MAX];
} census;

static void count(const vk_cache_file *file, void *data) {
  census *c = data;
  if (c->bytes == 0)
    memcpy(c->newest, file->path, sizeof c->newest);
  c->bytes += file->bytes;
}

static const census *take_census(void) {
  static census c;
  c.bytes = 0;
  SUCCEEDS(vk_cache_each(&cache, count, &c, &error));
  return &c;
}

TEST(what_is_put_can_be_got) {
  ck_assert(!has(1));
  SUCCEEDS(put(1) && put(2) && put(1));
  ck_assert(has(1) && has(2) && !has(3));
  ck_assert_uint_eq(take_census()->bytes, 2ul * ENTRY_BYTES);
}

TEST(ten_thousand_entries_stay_under_the_cap) {
  cache.cap = 20ul * ENTRY_BYTES + 500;
  for (int i = 0; i < 10000; i++) {
    SUCCEEDS(put(i));
    ck_assert(i % 97 != 0 || take_census()->bytes <= cache.cap);
  }
  ck_assert_int_eq(count_files("a/cache"), 20);
  ck_assert(has(9999) && has(9980) && !has(9979));
}

TEST(the_least_recently_used_goes_first) {
  cache.cap = 3ul * ENTRY_BYTES;
  SUCCEEDS(put(1) && put(2) && put(3) && has(1) && put(4));
  ck_assert(!has(2) && has(3) && has(1) && has(4));
  SUCCEEDS(put(5));
  ck_assert(!has(3) && has(1) && has(4) && has(5));
}

TEST(any_changed_byte_and_any_truncation_is_a_miss) {
  SUCCEEDS(put(1));
  int fd = open(take_census()->newest, O_RDWR);
  for (int at = 0; at < ENTRY_BYTES; at++) {
    unsigned char byte;
    ck_assert(pread(fd, &byte, 1, at) == 1 && pwrite(fd, &(char){(char)(byte ^ 16)}, 1, at) == 1);
    ck_assert_msg(!has(1), "byte %d", at);
    ck_assert(pwrite(fd, &byte, 1, at) == 1);
  }
  ck_assert(has(1));
  for (int size = ENTRY_BYTES + 1; size >= 0; size -= 23)
    ck_assert(size == ENTRY_BYTES || (ftruncate(fd, size) == 0 && !has(1)));
  close(fd);
  SUCCEEDS(put(1) && has(1));
}

TEST(an_entry_under_another_name_is_a_miss) {
  SUCCEEDS(put(1));
  census first = *take_census();
  SUCCEEDS(put(2));
  ck_assert(rename(first.newest, take_census()->newest) == 0 && !has(2));
}

TEST(later_folders_are_read_but_never_written) {
  SUCCEEDS(put(1));
  snprintf(cache.folders, sizeof cache.folders, "mine:gone:a/cache");
  SUCCEEDS(has(1) && put(2) && has(2));
  SUCCEEDS(vk_cache_trim(&cache, 0, &error));
  ck_assert(has(1) && !has(2) && count_files("a/cache") == 1 && access("gone", F_OK) != 0);
}

TEST(trimming_sweeps_old_partial_files_and_spares_all_else) {
  SUCCEEDS(put(1));
  write_text("a/cache/notes.vkc", "kept");
  write_text("a/cache/.voxkiln-new.part", "another process is writing this");
  write_text("a/cache/.voxkiln-old.part", "");
  ck_assert(utimensat(AT_FDCWD, "a/cache/.voxkiln-old.part", (struct timespec[2]){0}, 0) == 0);
  SUCCEEDS(vk_cache_trim(&cache, 0, &error));
  ck_assert_int_eq(count_files("a/cache"), 2);
  ck_assert(access("a/cache/.voxkiln-old.part", F_OK) != 0 && !has(1));
}

TEST(processes_may_write_read_and_evict_at_once) {
  enum { PROCESSES = 8 };
  cache.cap = 4ul * ENTRY_BYTES;
  for (int child = 0; child < PROCESSES; child++)
    if (check_fork() == 0) {
      bool ok = true;
      for (int i = 0; i < 200; i++) {
        ok &= put((i + child) % 6);
        has(i % 6);
      }
      _exit(!ok);
    }
  for (int child = 0, status; child < PROCESSES; child++)
    ck_assert(wait(&status) > 0 && status == 0);
  ck_assert_uint_le(take_census()->bytes, cache.cap);
}

TEST(a_folder_that_cannot_be_made_is_an_error) {
  write_text("a", "a file");
  FAILS(put(1), "cannot create a/cache");
  ck_assert(!has(1));
}
