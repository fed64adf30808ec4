// Runs the unit tests. CK_VERBOSITY=verbose lists them, and CK_FORK=no suits a debugger.
#include "unit.h"

#include "base/file.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

vk_error error;
vk_template template;
vk_variant variant;

static TCase *tests;
static char scratch[] = "/tmp/voxkiln-unit-XXXXXX";

void add_test(const TTest *test) {
  if (!tests)
    tests = tcase_create("engine");
  tcase_add_test(tests, test);
}

void write_text(const char *path, const char *text) {
  SUCCEEDS(vk_file_write(path, text, strlen(text), &error));
}

const char *read_text(const char *path) {
  static vk_text text;
  vk_text_free(&text);
  SUCCEEDS(vk_file_read(path, 1 << 20, &text, &error));
  return text.data;
}

int count_files(const char *folder) {
  DIR *directory = opendir(folder);
  ck_assert_ptr_nonnull(directory);
  int count = -2; // . and ..
  while (readdir(directory))
    count++;
  closedir(directory);
  return count;
}

static bool load_request(const char *name, const char *text) {
  vk_template_free(&template);
  static const char *const folders[] = {"library", "later", NULL};
  vk_source_request request = {.name = name, .text = text, .folder = ".", .folders = folders};
  return vk_template_load(&template, request, &error);
}

bool load(const char *text) {
  return load_request("t.cu", text);
}

bool load_file(const char *path) {
  return load_request(path, NULL);
}

bool set_all(const setting *settings) {
  vk_variant_start(&variant, &template);
  for (; settings->name; settings++)
    if (!vk_variant_set(&variant, settings->name, settings->value, &error))
      return false;
  return vk_variant_finish(&variant, &error);
}

static void enter_empty_folder(void) {
  char folder[sizeof scratch + 8];
  snprintf(folder, sizeof folder, "%s/XXXXXX", scratch);
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_file(const char *path, const struct stat *file, int kind, struct FTW *place) {
  return remove(path);
}

int main(void) {
  if (!mkdtemp(scratch)) {
    perror(scratch);
    return 1;
  }
  tcase_set_timeout(tests, 120);
  tcase_add_checked_fixture(tests, enter_empty_folder, NULL);
  Suite *suite = suite_create("unit");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
  int failed = srunner_ntests_failed(runner);
  TestResult **failures = srunner_failures(runner);
  for (int i = 0; i < failed; i++)
    printf("FAILED %s:%d: %s\n", tr_lfile(failures[i]), tr_lno(failures[i]), tr_msg(failures[i]));
  printf("%d passed, %d failed, 0 skipped\n", srunner_ntests_run(runner) - failed, failed);
  free((void *)failures);
  srunner_free(runner);
  nftw(scratch, remove_file, 8, FTW_DEPTH | FTW_PHYS);
  return failed > 0;
}
