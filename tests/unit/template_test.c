#include "unit.h"

#include <math.h>
#include <stdio.h>

// The last line of the filled template.
static const char *filled(vk_filling filling) {
  static vk_text text;
  vk_text_free(&text);
  vk_variant_fill(&variant, filling, template.source.own.data, &text);
  const char *last = strrchr(text.data, '\n');
  return last ? last + 1 : text.data;
}

static void check_filled(bool is_set, const char *expected) {
  SUCCEEDS(is_set);
  ck_assert_str_eq(filled(VK_LITERAL), expected);
}

static vk_hash hash_of(bool is_set, vk_filling filling) {
  SUCCEEDS(is_set);
  return vk_variant_hash(&variant, filling);
}

TEST(only_placeholders_and_double_percents_are_replaced) {
  SUCCEEDS(load("i % n; i %% n; i %(n + 1); \"%d%s\"; %(A)s %(A)d %(A)x %(A) %()s %"));
  check_filled(SET(INTEGER("A", 7)), "i % n; i % n; i %(n + 1); \"%d%s\"; 7 7 7 %(A) %()s %");
}

TEST(undeclared_numbers_print_as_pycuda_templates_expect) {
  SUCCEEDS(load("%(A)s %(A)f %(A)g %(A)sf x-%(A)s"));
  check_filled(SET(NUMBER("A", 512.0 / 2)), "256 256.0 256 256.0f x-256");
  check_filled(SET(NUMBER("A", -0.1)), "-0.1 -0.1 -0.1 -0.1f x- -0.1");
  check_filled(SET(NUMBER("A", 1e30)), "1e+30 1e+30 1e+30 1e+30f x-1e+30");
  FAILS(SET(STRING("A", "x")), "fills %(A)f, so it must be a number");
  SUCCEEDS(load("%(A)d"));
  FAILS(SET(NUMBER("A", 0.5)), "t.cu:1: the parameter A is 0.5, but fills %(A)d");
}

TEST(a_value_is_never_filled_again) {
  SUCCEEDS(load("%(A)s %(B)s"));
  check_filled(SET(STRING("A", "%(B)s %%"), STRING("B", "b")), "%(B)s %% b");
}

TEST(declared_numbers_print_as_their_type) {
  SUCCEEDS(load("// %param I integer\n// %param F float\n// %param D double\n%(I)s %(F)s %(D)s"));
  check_filled(SET(NUMBER("I", 256.0), INTEGER("F", 2), INTEGER("D", 2)), "256 2.0f 2.0");
  check_filled(SET(INTEGER("I", -3), NUMBER("F", 0.1), NUMBER("D", 0.1)), "-3 0.1f 0.1");
  check_filled(SET(INTEGER("I", INT64_MIN), NUMBER("F", -INFINITY), NUMBER("D", NAN)),
               "INT64_MIN -INFINITY (double)NAN");
}

TEST(an_element_takes_the_type_that_another_parameter_names) {
  SUCCEEDS(load("// %param T dtype\n// %param H T\n%(T)s %(H)s"));
  check_filled(SET(STRING("T", "uint8"), INTEGER("H", 255)), "uint8_t uint8_t(255)");
  check_filled(SET(STRING("T", "f32"), INTEGER("H", 255)), "float 255.0f");
  check_filled(SET(STRING("T", "u64"), NUMBER("H", 0x1p63)), "uint64_t 9223372036854775808ull");
  FAILS(SET(STRING("T", "u8"), INTEGER("H", 256)),
        "t.cu:2: the parameter H is 256, but must fit u8");
}

TEST(of_the_declared_only_code_carries_code) {
  static const char *const types[] = {"integer", "float", "double", "dtype", "choice a,b"};
  for (int i = 0; i < VK_COUNT(types); i++) {
    char text[64];
    snprintf(text, sizeof text, "// %%param A %s\n%%(A)s", types[i]);
    SUCCEEDS(load(text));
    FAILS(SET(STRING("A", "1; f()")), "t.cu:1: the parameter A is '1; f()', but must be");
  }
  SUCCEEDS(load("// %param A code\n%(A)s"));
  check_filled(SET(STRING("A", "1; f()")), "1; f()");
}

TEST(ranges_choices_and_defaults_hold) {
  SUCCEEDS(load("/* Sums.\n"
                " * %param R integer 1..8 = 2 -- 3..4 is usual\n"
                " * %param S float 0.. =0.5\n"
                " * %param T dtype u8,f32 = f32\n"
                " * %param M choice low,high = low */\n"
                "%(R)s %(S)s %(T)s %(M)s"));
  check_filled(SET_NONE(), "2 0.5f float low");
  check_filled(SET(INTEGER("R", 8), STRING("M", "high")), "8 0.5f float high");
  FAILS(SET(INTEGER("R", 9)), "t.cu:2: the parameter R is 9, but must be from 1 to 8");
  FAILS(SET(NUMBER("R", 1.5)), "must be a whole number");
  FAILS(SET(NUMBER("S", -1)), "must be at least 0");
  FAILS(SET(NUMBER("S", NAN)), "must be at least 0");
  FAILS(SET(STRING("T", "u16")), "must be one of u8,f32");
  FAILS(SET(STRING("M", "lo")), "must be one of low,high");
  FAILS(SET(STRING("M", "low,high")), "must be one of low,high");
}

TEST(a_choice_is_one_variant_however_it_is_given) {
  SUCCEEDS(load("// %param K choice 0.5,1.0,3 = 1.0\n1 / %(K)s"));
  vk_hash by_default = hash_of(SET_NONE(), VK_LITERAL);
  ck_assert(XXH128_isEqual(by_default, hash_of(SET(STRING("K", "1.0")), VK_LITERAL)));
  ck_assert(XXH128_isEqual(by_default, hash_of(SET(INTEGER("K", 1)), VK_LITERAL)));
  check_filled(true, "1 / 1.0");
  ck_assert(!XXH128_isEqual(by_default, hash_of(SET(INTEGER("K", 3)), VK_LITERAL)));
}

TEST(missing_and_unknown_parameters_are_named) {
  SUCCEEDS(load("a\n\n%(NDIM)s %(CONN)s"));
  FAILS(SET(INTEGER("NDIM", 1)), "t.cu:3: the parameter CONN needs a value");
  FAILS(SET(INTEGER("ndim", 1)), "t.cu has no parameter ndim; did you mean NDIM?");
  FAILS(SET(INTEGER("SIGMA", 1)), "it has NDIM, CONN");
}

TEST(late_values_change_only_the_literal_variant) {
  SUCCEEDS(load("// %param N integer late\n// %param R integer\n%(N)s %(R)s"));
  vk_hash launch = hash_of(SET(INTEGER("N", 1), INTEGER("R", 1)), VK_AT_LAUNCH);
  vk_hash literal = vk_variant_hash(&variant, VK_LITERAL);
  ck_assert_str_eq(filled(VK_AT_LAUNCH), "vk_late.p_N 1");
  ck_assert_str_eq(filled(VK_LITERAL), "1ll 1");
  ck_assert(!XXH128_isEqual(launch, literal));
  ck_assert(XXH128_isEqual(launch, hash_of(SET(INTEGER("N", 2), INTEGER("R", 1)), VK_AT_LAUNCH)));
  ck_assert(!XXH128_isEqual(literal, vk_variant_hash(&variant, VK_LITERAL)));
  ck_assert(!XXH128_isEqual(launch, hash_of(SET(INTEGER("R", 2)), VK_AT_LAUNCH)));
  FAILS(vk_variant_check_late(&variant, &error), "t.cu:1: the parameter N needs a value");
}

TEST(bad_declarations_are_refused_at_their_line) {
  static const char *const cases[][2] = {
      {"//\n// %param", "t.cu:2: %param needs a name and a type"},
      {"// %param A int", "unknown type 'int'"},
      {"// %param H T\n// %param T dtype", "t.cu:1: H has the unknown type 'T'"},
      {"// %param A float\n// %param A float", "t.cu:2: A is declared twice"},
      {"// %param A integer 1-8", "unexpected '1-8'"},
      {"// %param A integer the radius", "a remark after --"},
      {"// %param A integer =", "the default of A"},
      {"// %param A code late", "A cannot be late"},
      {"// %param A choice", "A needs its choices"},
      {"// %option fast", "unknown option 'fast'"},
      {"// %parm A integer", "unknown declaration '%parm'"},
      {"// %PARAM A integer", "unknown declaration '%PARAM'"},
      {"int x;\n// %param A integer", "t.cu:2: %param belongs in the opening comment"},
  };
  for (int i = 0; i < VK_COUNT(cases); i++)
    FAILS(load(cases[i][0]), cases[i][1]);
}

TEST(other_comments_may_start_with_a_percent) {
  SUCCEEDS(load("// %s and\n// %d are filled by Python\n// %(N)s too\nint x;"));
  ck_assert_int_eq(template.parameter_count, 1);
}

TEST(options_and_precompile_lines_are_read) {
  SUCCEEDS(load("// %option fmad one_thread\n// %precompile A=1,2 -- why\n/* %precompile B=3 */"));
  ck_assert(template.options.fmad && template.options.one_thread);
  ck_assert_int_eq(template.precompile_count, 2);
  ck_assert(vk_span_is(template.precompiles[0], " A=1,2"));
  ck_assert(vk_span_is(template.precompiles[1], " B=3"));
}

TEST(too_many_parameters_are_refused) {
  char text[1024] = "";
  for (int i = 0; i <= VK_MAX_PARAMETERS; i++)
    snprintf(text + strlen(text), 24, "%%(P%d)s\n", i);
  FAILS(load(text), "t.cu:65: a template may have 64 parameters");
}
