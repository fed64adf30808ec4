// The handles, calls, callbacks and shared memory of voxkiln.h. Nothing here compiles a kernel.
#include "embed.h"

#include <pthread.h>

static voxkiln *open_session(void) {
  voxkiln *session = voxkiln_open("device=cpu memory=1M any-thread");
  WORKS(session);
  return session;
}

// The options of vox.grid for 2 x 2 x 1 voxels.
#define SQUARE                                                                                     \
  voxkiln_table(1, (voxkiln_value[]){voxkiln_string("size"),                                       \
                                     voxkiln_list(2, (voxkiln_value[]){voxkiln_integer(2),         \
                                                                       voxkiln_integer(2)})})

static int64_t bytes_in_use(voxkiln *vk) {
  int64_t bytes;
  WORKS(voxkiln_get_integer(vk, "vox.release_memory() or vox.stats().bytes_in_use", &bytes));
  return bytes;
}

TEST(operations_are_called_by_name_on_handles) {
  voxkiln *vk = open_session();
  voxkiln_value v, results, size;
  WORKS(voxkiln_upload(vk, "i16", SQUARE, (int16_t[]){5, 6, -7, 8}, &v));
  ck_assert_str_eq(voxkiln_class(v), "volume");
  WORKS(voxkiln_call(vk, "get", 3, (voxkiln_value[]){v, voxkiln_integer(0), voxkiln_integer(1)},
                     &results));
  ck_assert(results.length == 1 && results.as.items[0].as.integer == -7);
  voxkiln_release(&results);
  WORKS(voxkiln_get_field(vk, v, "size", &size));
  ck_assert(size.type == VOXKILN_VECTOR && size.as.items[2].as.integer == 1);
  voxkiln_release(&size);
  WORKS(voxkiln_call(vk, "copy", 1, &v, &results));
  voxkiln_value copy = voxkiln_keep(results.as.items[0]);
  voxkiln_release(&results);
  voxkiln_release(&v);
  voxkiln_release(&v);
  int16_t back[4];
  REFUSES(voxkiln_download(vk, copy, back, 6), "8 bytes, not 6");
  WORKS(bytes_in_use(vk) == 8 && voxkiln_download(vk, copy, back, 8) && back[3] == 8);
  voxkiln_release(&copy);
  ck_assert_int_eq(bytes_in_use(vk), 0);
  WORKS(voxkiln_get_value(vk, "vox.array{length=3}", &v)); // which closing frees
  voxkiln_close(vk);
}

TEST(plain_values_cross_whole) {
  voxkiln *vk = open_session();
  voxkiln_value text = {VOXKILN_STRING, .length = 3, .as.string = "a\0b"}, got;
  voxkiln_value pair[] = {voxkiln_number(0.5), voxkiln_list(1, &text)};
  WORKS(voxkiln_set_value(vk, "t", voxkiln_table(1, pair)) &&
        voxkiln_run(vk, "function f(flag) return t, nil, not flag end") &&
        voxkiln_call(vk, "f", 1, (voxkiln_value[]){voxkiln_boolean(false)}, &got));
  const voxkiln_value *table = got.as.items, *inner = table->as.items[1].as.items;
  ck_assert(got.length == 3 && table[1].type == VOXKILN_NIL && table[2].as.boolean);
  ck_assert(table->type == VOXKILN_TABLE && table->as.items[0].as.number == 0.5);
  ck_assert(inner->length == 3 && !memcmp(inner->as.string, "a\0b", 4));
  voxkiln_release(&got);
  voxkiln_close(vk);
}

TEST(a_failure_has_a_cause_and_writes_nothing) {
  voxkiln *vk = open_session(), *other = open_session();
  voxkiln_value got = voxkiln_integer(7), path = voxkiln_string("absent.npy"), array;
  REFUSES(voxkiln_call(vk, "read", 1, &path, &got), "absent.npy");
  ck_assert_int_eq(voxkiln_error_cause(), VOXKILN_MISSING_FILE);
  REFUSES(voxkiln_call(vk, "read", 0, NULL, &got), "needs path");
  ck_assert_int_eq(voxkiln_error_cause(), VOXKILN_MISSING_INPUT);
  REFUSES(voxkiln_run(vk, "vox.array{length=1e6}"), "out of device memory");
  ck_assert_int_eq(voxkiln_error_cause(), VOXKILN_OUT_OF_MEMORY);
  REFUSES(voxkiln_call(vk, "reed", 0, NULL, &got), "did you mean read");
  ck_assert_int_eq(voxkiln_error_cause(), VOXKILN_FAILED);
  REFUSES(voxkiln_get_value(vk, "{vox.array{length=1}, 'a', _G}", &got), "holds itself");
  REFUSES(voxkiln_return(vk, 0, NULL), "is for callbacks");
  WORKS(voxkiln_get_value(other, "vox.array{length=1}", &array));
  REFUSES(voxkiln_call(vk, "copy", 1, &array, &got), "another session");
  ck_assert(got.as.integer == 7 && bytes_in_use(vk) == 0);
  voxkiln_close(other);
  voxkiln_close(vk);
}

static void count(void *counter) {
  ++*(int *)counter;
}

static bool twice_and_once(voxkiln *vk, voxkiln_value arguments, void *context) {
  if (arguments.length == 0)
    return voxkiln_fail("no number");
  voxkiln_value doubled;
  if (!voxkiln_call(vk, "double", 1, arguments.as.items, &doubled))
    return false;
  bool ok = voxkiln_return(vk, 2, (voxkiln_value[]){doubled.as.items[0], arguments.as.items[0]});
  voxkiln_release(&doubled);
  return ok;
}

TEST(lua_calls_back_and_the_callback_calls_lua) {
  voxkiln *vk = open_session();
  voxkiln_value f;
  int forgotten = 0;
  WORKS(voxkiln_make_function(vk, twice_and_once, count, &forgotten, &f) &&
        voxkiln_set_value(vk, "f", f) && voxkiln_run(vk, "function double(x) return 2 * x end"));
  voxkiln_release(&f);
  WORKS(voxkiln_run(vk, "local a, b = coroutine.wrap(f)(4) assert(a == 8 and b == 4)"));
  REFUSES(voxkiln_run(vk, "f()"), "no number");
  ck_assert_int_eq(voxkiln_error_cause(), VOXKILN_CALLBACK_FAILED);
  REFUSES(voxkiln_run(vk, "f({})"), "arithmetic");
  WORKS(forgotten == 0 && voxkiln_run(vk, "f = nil collectgarbage()") && forgotten == 1);
  voxkiln_close(vk);
}

TEST(borrowed_memory_is_used_in_place_and_given_back_once) {
  voxkiln *vk = open_session();
  _Alignas(16) float mine[5] = {1, 2, 3, 4};
  int given_back = 0;
  voxkiln_value v, loan;
  void *address;
  voxkiln_memory memory = {mine + 1, .give_back = count, .context = &given_back};
  REFUSES(voxkiln_borrow(vk, "f32", SQUARE, &memory, &v), "multiple of 16");
  memory.address = mine;
  WORKS(voxkiln_borrow(vk, "f32", SQUARE, &memory, &v) && voxkiln_set_value(vk, "v", v));
  WORKS(voxkiln_run(vk, "copy = v:copy() v:set(1, 1, 0, 9) assert(copy:get(1, 1) == 4)"));
  WORKS(voxkiln_lend(vk, v, &address, &loan) && address == mine && mine[3] == 9);
  WORKS(voxkiln_run(vk, "v:free()") && given_back == 0);
  voxkiln_release(&loan);
  WORKS(voxkiln_tidy(vk) && given_back == 1);
  memory.is_read_only = true;
  WORKS(voxkiln_borrow(vk, "f32", voxkiln_integer(4), &memory, &v) &&
        voxkiln_set_value(vk, "a", v) && voxkiln_run(vk, "a:set(0, 7) assert(a:get(3) == 9)"));
  WORKS(mine[0] == 1 && voxkiln_borrow(vk, "f32", voxkiln_integer(4), &memory, &v));
  voxkiln_close(vk);
  ck_assert_int_eq(given_back, 3);
}

static void *count_up(void *vk) {
  bool ok = true;
  for (int i = 0; ok && i < 500; i++)
    ok = voxkiln_run(vk, "local before = n or 0 vox.array{length=9} n = before + 1");
  return ok ? vk : NULL;
}

TEST(threads_take_turns_in_a_session_for_any_thread) {
  voxkiln *vk = open_session();
  pthread_t other;
  void *outcome;
  int64_t n;
  ck_assert_int_eq(pthread_create(&other, NULL, count_up, vk), 0);
  WORKS(count_up(vk));
  pthread_join(other, &outcome);
  WORKS(outcome && voxkiln_get_integer(vk, "n", &n) && n == 1000);
  voxkiln_close(vk);
}

static void hear(void *heard, bool is_warning, const char *text) {
  vk_text_printf(heard, "%d %s;", is_warning, text);
}

TEST(a_listener_gets_notes_and_warnings) {
  voxkiln *vk = open_session();
  vk_text heard = {0};
  voxkiln_listen(hear, &heard);
  WORKS(voxkiln_run(vk, "local core = require 'voxkiln.core' core.note('a') core.warn('b')"));
  voxkiln_listen(NULL, NULL);
  ck_assert_str_eq(heard.data, "0 a;1 b;");
  vk_text_free(&heard);
  voxkiln_close(vk);
}
