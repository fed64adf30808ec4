#include "unit.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/stat.h>

// The names of the files that were read for the includes, or with `texts` what they hold.
static const char *included(bool texts) {
  static char all[4096];
  size_t size = 0;
  all[0] = '\0';
  for (int i = VK_MAIN_FILE + 1; i < template.source.count; i++) {
    const vk_source_file *file = &template.source.files[i];
    size += (size_t)snprintf(all + size, sizeof all - size, "%s;",
                             texts ? file->text.data : file->name);
  }
  return all;
}

static vk_hash hash_of(const char *path) {
  SUCCEEDS(load_file(path));
  return template.source.hash;
}

TEST(includes_are_found_beside_their_includer_and_then_in_the_library) {
  ck_assert(mkdir("library", 0777) == 0 && mkdir("sub", 0777) == 0);
  write_text("sub/a.cuh", "#include \"b.cuh\"\n#  include \"c.cuh\"\n#include <b.cuh>");
  write_text("b.cuh", "wrong");
  write_text("sub/b.cuh", "beside");
  write_text("library/b.cuh", "angled");
  write_text("library/c.cuh", "shared");
  SUCCEEDS(load("#include \"sub/a.cuh\""));
  ck_assert_str_eq(included(false), "sub/a.cuh;sub/b.cuh;library/c.cuh;library/b.cuh;");
}

TEST(include_next_goes_on_from_its_own_folder) {
  ck_assert(mkdir("library", 0777) == 0 && mkdir("later", 0777) == 0);
  write_text("library/a.h", "#include_next <a.h>");
  write_text("later/a.h", "last");
  SUCCEEDS(load("#include <a.h>"));
  ck_assert_str_eq(included(true), "#include \"vk_file_3\";last;");
}

TEST(comments_and_strings_include_nothing) {
  write_text("a.cuh", "read");
  SUCCEEDS(load("// #include \"a.cuh\"\n/*\n#include \"a.cuh\"\n*/ \"#include <a.cuh>\""));
  ck_assert_str_eq(included(false), "");
}

TEST(a_missing_include_is_left_to_the_compiler) {
  SUCCEEDS(load("#include <math.h>\n#include \"gone.cuh\""));
  CONTAINS(included(true), "#error cannot find the included file \"gone.cuh\"");
  ck_assert_ptr_null(strstr(included(true), "math.h"));
}

TEST(each_file_is_read_once) {
  for (int i = 0; i < 100; i++) {
    char name[16], text[64];
    snprintf(name, sizeof name, "%d", i);
    snprintf(text, sizeof text, "#include \"%d\"\n#include \"./%d\"", (i + 1) % 100, (i + 1) % 100);
    write_text(name, text);
  }
  SUCCEEDS(load("#include \"0\""));
  ck_assert_int_eq(template.source.count, 102);
}

TEST(the_hash_covers_contents_but_not_places) {
  ck_assert(mkdir("one", 0777) == 0 && mkdir("two", 0777) == 0);
  write_text("one/t.cu", "#include \"a.cuh\"");
  write_text("two/u.cu", "#include \"a.cuh\"");
  write_text("one/a.cuh", "1");
  ck_assert(!XXH128_isEqual(hash_of("one/t.cu"), hash_of("two/u.cu")));
  write_text("two/a.cuh", "1");
  ck_assert(XXH128_isEqual(hash_of("one/t.cu"), hash_of("two/u.cu")));
  write_text("two/a.cuh", "2");
  ck_assert(!XXH128_isEqual(hash_of("one/t.cu"), hash_of("two/u.cu")));
}

TEST(byte_order_marks_and_line_ends_make_no_difference) {
  write_text("unix.cu", "// %param A integer\n#define B \\\n 1\n");
  write_text("windows.cu", "\xef\xbb\xbf// %param A integer\r\n#define B \\\r\n 1\r\n");
  write_text("mac.cu", "// %param A integer\r#define B \\\r 1\r");
  ck_assert(XXH128_isEqual(hash_of("unix.cu"), hash_of("windows.cu")));
  ck_assert(XXH128_isEqual(hash_of("unix.cu"), hash_of("mac.cu")));
}

TEST(what_is_not_a_text_file_is_named) {
  SUCCEEDS(vk_file_write("wide.cu", "\xff\xfe/\0/\0", 6, &error));
  FAILS(load_file("wide.cu"), "wide.cu is not UTF-8 text");
  FAILS(load_file("gone.cu"), "cannot read gone.cu: No such file");
  FAILS(load_file("."), "Is a directory");
}
