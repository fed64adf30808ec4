#include "unit.h"

#include "base/file.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(an_output_appears_only_when_committed) {
  vk_output output;
  write_text("out", "old");
  SUCCEEDS(vk_output_open(&output, "out", &error) && vk_output_write(&output, "new", 3, &error));
  ck_assert_str_eq(read_text("out"), "old");
  SUCCEEDS(vk_output_commit(&output, &error));
  vk_output_abandon(&output);
  ck_assert_str_eq(read_text("out"), "new");
  ck_assert_int_eq(count_files("."), 1);
}

TEST(an_abandoned_output_leaves_nothing) {
  vk_output output;
  SUCCEEDS(vk_output_open(&output, "out", &error) && vk_output_write(&output, "new", 3, &error));
  vk_output_abandon(&output);
  ck_assert_int_eq(count_files("."), 0);
}

TEST(a_write_that_runs_out_of_room_keeps_the_old_file) {
  static const char zeros[1 << 20];
  write_text("out", "old");
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, before.rlim_max});
  bool ok = vk_file_write("out", zeros, sizeof zeros, &error);
  setrlimit(RLIMIT_FSIZE, &before);
  FAILS(ok, "out: File too large");
  ck_assert_str_eq(read_text("out"), "old");
  ck_assert_int_eq(count_files("."), 1);
}

TEST(replacing_follows_a_link_and_keeps_the_mode) {
  write_text("real", "old");
  ck_assert(chmod("real", 0640) == 0 && symlink("real", "link") == 0);
  write_text("link", "new");
  struct stat file;
  ck_assert_str_eq(read_text("real"), "new");
  ck_assert(stat("real", &file) == 0 && (file.st_mode & 0777) == 0640);
  ck_assert(lstat("link", &file) == 0 && S_ISLNK(file.st_mode));
}

TEST(bad_destinations_are_explained) {
  char long_path[PATH_MAX + 2] = {0};
  memset(long_path, 'a', PATH_MAX + 1);
  ck_assert(mkfifo("pipe", 0666) == 0);
  FAILS(vk_file_write("gone/out", "", 0, &error), "the folder gone does not exist");
  FAILS(vk_file_write(".", "", 0, &error), "it is a folder");
  FAILS(vk_file_write("pipe", "", 0, &error), "not a regular file");
  FAILS(vk_file_write(long_path, "", 0, &error), "cannot write aaaa");
  ck_assert_int_eq(count_files("."), 1);
}

TEST(reading_stops_at_the_limit) {
  vk_text text = {0};
  write_text("five", "12345");
  SUCCEEDS(vk_file_read("five", 5, &text, &error));
  FAILS(vk_file_read("five", 4, &text, &error), "five is larger than the limit of 4 B");
  vk_text_free(&text);
}
