// What the unit tests share. Each test runs in a process of its own, in an empty folder.
#pragma once

#include "kernel/variant.h"

#include <check.h>

// Defines a test and adds it to the run, so that none can be left off a list.
#define TEST(name)                                                                                 \
  static void name(int);                                                                           \
  __attribute__((constructor)) static void add_##name(void) {                                      \
    static const TTest test = {#name, name, __FILE__, __LINE__};                                   \
    add_test(&test);                                                                               \
  }                                                                                                \
  static void name(int round)

void add_test(const TTest *test);

extern vk_error error;

// The call must succeed, or must fail with `phrase` in its message. Both use `error`.
#define SUCCEEDS(call) ck_assert_msg(call, "%s", error.message)
#define FAILS(call, phrase)                                                                        \
  do {                                                                                             \
    ck_assert_msg(!(call), "no failure with '%s'", phrase);                                        \
    CONTAINS(error.message, phrase);                                                               \
  } while (0)
#define CONTAINS(text, phrase)                                                                     \
  ck_assert_msg(strstr(text, phrase), "no '%s' in: %.2000s", phrase, text)

void write_text(const char *path, const char *text);
const char *read_text(const char *path); // valid until the next call
int count_files(const char *folder);     // hidden ones too

// The template of the test, and its variant. Both last until the next call or the test's end.
extern vk_template template;
extern vk_variant variant;

bool load(const char *text); // as t.cu, with the includes of the folder `library`
bool load_file(const char *path);

typedef struct {
  const char *name;
  vk_value value;
} setting;

#define NUMBER(name, x)                                                                            \
  {                                                                                                \
    name, {                                                                                        \
      .number = vk_real(x)                                                                         \
    }                                                                                              \
  }
#define INTEGER(name, x)                                                                           \
  {                                                                                                \
    name, {                                                                                        \
      .number = vk_integer(x)                                                                      \
    }                                                                                              \
  }
#define STRING(name, x)                                                                            \
  {                                                                                                \
    name, {                                                                                        \
      .string = (x)                                                                                \
    }                                                                                              \
  }

bool set_all(const setting *settings);
#define SET(...) set_all((setting[]){__VA_ARGS__, {0}})
#define SET_NONE() set_all((setting[]){{0}})
