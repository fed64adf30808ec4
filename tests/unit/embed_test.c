// voxkiln.h, as a host calls it. Nothing here compiles a kernel; tests/install runs operations.
#include "embed.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static voxkiln *open_session(void) {
  voxkiln *session = voxkiln_open("device=cpu memory=1M");
  WORKS(session);
  return session;
}

static const char *text_of(voxkiln *session, const char *expression) {
  const char *text = NULL;
  WORKS(voxkiln_get_string(session, expression, &text));
  return text;
}

static const int16_t VOXELS[12] = {-6, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 32767};
static const voxkiln_layout PLAIN = {"i16", {3, 2, 2}};

TEST(numbers_and_text_cross_exactly) {
  voxkiln *vk = open_session();
  double real;
  int64_t whole;
  WORKS(voxkiln_set_number(vk, "a", 0.1) && voxkiln_set_integer(vk, "b", INT64_MAX) &&
        voxkiln_set_string(vk, "c", "\"]] os.exit()"));
  WORKS(voxkiln_get_number(vk, "a * 2", &real) && real == 0.2);
  WORKS(voxkiln_get_integer(vk, "b - 1", &whole) && whole == INT64_MAX - 1);
  WORKS(voxkiln_get_integer(vk, "a < 1", &whole) && whole == 1);
  ck_assert_str_eq(text_of(vk, "c"), "\"]] os.exit()");
  ck_assert_str_eq(text_of(vk, "a > 1"), "false");
  ck_assert_str_eq(text_of(vk, "vox.version"), voxkiln_version());
  REFUSES(voxkiln_get_integer(vk, "a", &whole), "a is 0.1, not a whole number");
  REFUSES(voxkiln_get_number(vk, "typo", &real), "typo is nil, not a number");
  REFUSES(voxkiln_set_number(vk, "my level", 1), "'my level' cannot be the name");
  REFUSES(voxkiln_set_number(vk, "end", 1), "'end' cannot be the name");
  ck_assert(whole == 1 && real == 0.2);
  voxkiln_close(vk);
}

TEST(a_volume_keeps_its_voxels_and_its_place) {
  voxkiln *vk = open_session();
  voxkiln_layout out,
      in = {"int16", {3, 2, 2}, {0.5, 2, 3}, {7, 8, 9}, {{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}, "um"};
  int16_t back[12];
  WORKS(voxkiln_set_volume(vk, "v", &in, VOXELS) && voxkiln_set_volume(vk, "w", &PLAIN, VOXELS));
  ck_assert_str_eq(text_of(vk, "v:get(1, 0, 1) .. ' ' .. v.direction[1].y"), "7 1.0");
  WORKS(voxkiln_get_data(vk, "v", "i16", back, 12) && voxkiln_get_layout(vk, "v", &out));
  ck_assert_mem_eq(back, VOXELS, sizeof back);
  ck_assert_mem_eq(out.size, in.size, offsetof(voxkiln_layout, unit) - sizeof in.dtype);
  WORKS(voxkiln_run(vk, "v = nil collectgarbage()"));
  ck_assert_str_eq(out.dtype, "i16");
  ck_assert_str_eq(out.unit, "um");
  WORKS(voxkiln_get_layout(vk, "w", &out));
  ck_assert(!out.unit && out.spacing[2] == 1 && out.direction[1][1] == 1);
  voxkiln_close(vk);
}

TEST(arrays_and_lists_come_out_as_data) {
  voxkiln *vk = open_session();
  int16_t back[12];
  uint8_t bytes[3];
  WORKS(voxkiln_set_array(vk, "a", "i16", VOXELS, 12) &&
        voxkiln_get_data(vk, "a", "i16", back, 12));
  ck_assert_mem_eq(back, VOXELS, sizeof back);
  WORKS(voxkiln_get_data(vk, "{a:get(2), true, 255}", "u8", bytes, 3));
  ck_assert_mem_eq(bytes, "\2\1\377", 3);
  WORKS(voxkiln_set_array(vk, "none", "u8", NULL, 0) &&
        voxkiln_get_data(vk, "none", "u8", NULL, 0));
  REFUSES(voxkiln_get_data(vk, "{1, 256, 3}", "u8", bytes, 3), "item 2 of the list is 256");
  voxkiln_close(vk);
}

TEST(data_that_does_not_suit_is_refused) {
  voxkiln *vk = open_session();
  voxkiln_layout layout;
  int16_t back[12];
  WORKS(voxkiln_set_volume(vk, "v", &PLAIN, VOXELS));
  REFUSES(voxkiln_get_data(vk, "v", "i16", back, 11), "v has 12 elements, but count is 11");
  REFUSES(voxkiln_get_data(vk, "v", "u16", back, 12), "convert it with astype{dtype=\"u16\"}");
  REFUSES(voxkiln_get_data(vk, "v", "short", back, 12), "dtype must be one of u8");
  REFUSES(voxkiln_get_data(vk, "v", "i16", NULL, 12), "the place for the value of v is NULL");
  REFUSES(voxkiln_get_data(vk, "'text'", "u8", back, 4), "not a volume, an array or a list");
  REFUSES(voxkiln_get_layout(vk, "v.grid", &layout), "v.grid is a grid, not a volume");
  REFUSES(voxkiln_set_volume(vk, "v", &(voxkiln_layout){"u8", {3, 0, 1}}, VOXELS), "size must be");
  REFUSES(voxkiln_set_volume(vk, "v", &(voxkiln_layout){NULL, {1, 1, 1}}, VOXELS), "dtype must be");
  REFUSES(voxkiln_set_volume(vk, "v", &(voxkiln_layout){"u8", {999, 999, 9}}, VOXELS), "memory");
  REFUSES(voxkiln_set_volume(vk, "v", &PLAIN, NULL), "'voxels' is NULL");
  REFUSES(voxkiln_set_array(vk, "v", "u8", VOXELS, SIZE_MAX), "count must be");
  WORKS(voxkiln_get_data(vk, "v", "i16", back, 12) && voxkiln_run(vk, "v:free()"));
  REFUSES(voxkiln_get_data(vk, "v", "i16", back, 12), "was freed");
  voxkiln_close(vk);
}

TEST(errors_are_returned_and_the_session_goes_on) {
  REFUSES(voxkiln_open("devise=cpu"), "must be one of device=, memory=");
  REFUSES(voxkiln_open("device=gpu"), "unknown device 'gpu'");
  REFUSES(voxkiln_run(NULL, ""), "'session' is NULL");
  voxkiln *vk = open_session();
  REFUSES(voxkiln_run(vk, NULL), "'code' is NULL");
  REFUSES(voxkiln_run(vk, "x = = 1"), "[string \"x = = 1\"]:1: unexpected symbol");
  REFUSES(voxkiln_run(vk, "\nvox.grid{sise=1}"),
          ":2: grid: unknown option sise; did you mean size?");
  REFUSES(voxkiln_run(vk, "vox.raed()"), "(field 'raed'); did you mean vox.read?");
  REFUSES(voxkiln_run(vk, "error({})"), "table: ");
  REFUSES(voxkiln_run(vk, "os.exit(3)"), "the script exited with the status 3");
  REFUSES(voxkiln_run(vk, "os.exit(false)"), "the script exited with the status 1");
  WORKS(voxkiln_run(vk, "x = 1 os.exit(0, true) x = 2"));
  ck_assert_str_eq(text_of(vk, "x"), "1");
  voxkiln_close(vk);
}

TEST(a_script_gets_its_arguments_and_the_modules_beside_it) {
  voxkiln *vk = open_session();
  ck_assert_int_eq(mkdir("job", 0700), 0);
  write_text("job/helper.lua", "return 'beside'");
  write_text("job/main.lua",
             "seen = table.concat({arg[0], arg[2], (require('helper')), ...}, ' ')");
  WORKS(voxkiln_run_file(vk, "job/main.lua", 2, (const char *[]){"a", "b"}));
  ck_assert_str_eq(text_of(vk, "seen"), "job/main.lua b beside a b");
  REFUSES(voxkiln_run_file(vk, "absent.lua", 0, NULL), "cannot open absent.lua");
  REFUSES(voxkiln_run_file(vk, "job/main.lua", 1, NULL), "argument 1 of 1 for the script is NULL");
  voxkiln_close(vk);
}

TEST(sessions_share_nothing) {
  voxkiln *first = open_session(), *second = voxkiln_open("device=emulate no-compile quiet");
  WORKS(second && voxkiln_set_volume(first, "v", &PLAIN, VOXELS));
  ck_assert_str_eq(text_of(second, "vox.device().kind .. tostring(v)"), "emulatenil");
  REFUSES(voxkiln_run(second, "vox.kernel{source='__global__ void not_yet() {}'}"), "no-compile");
  voxkiln_close(second);
  ck_assert_str_eq(text_of(first, "v:get(2, 1, 1)"), "32767");
  voxkiln_close(first);
}

static void *interrupt_once_started(void *session) {
  bool was_refused = !voxkiln_run(session, "") && strstr(voxkiln_error(), "thread that opened it");
  while (access("started", F_OK) != 0)
    usleep(1000);
  voxkiln_interrupt(session);
  return was_refused ? session : NULL;
}

TEST(another_thread_can_only_interrupt) {
  voxkiln *vk = open_session();
  pthread_t other;
  void *outcome;
  voxkiln_interrupt(vk); // nothing is running, so this is not remembered
  WORKS(voxkiln_run(vk, "x = 1"));
  ck_assert_int_eq(pthread_create(&other, NULL, interrupt_once_started, vk), 0);
  REFUSES(voxkiln_run(vk, "io.open('started', 'w'):close() while true do pcall(math.abs, 1) end"),
          "interrupted");
  pthread_join(other, &outcome);
  ck_assert_ptr_nonnull(outcome);
  ck_assert_str_eq(text_of(vk, "x"), "1");
  voxkiln_close(vk);
}
