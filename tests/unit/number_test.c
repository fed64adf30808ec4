#include "unit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bool fits(vk_number number, vk_dtype dtype) {
  uint64_t element;
  return vk_number_store(number, dtype, &element);
}

static vk_number round_trip(vk_number number, vk_dtype dtype) {
  uint64_t element;
  ck_assert(vk_number_store(number, dtype, &element));
  return vk_number_load(dtype, &element);
}

static void check_format(vk_number number, bool as_f32, const char *expected) {
  vk_number_text printed = vk_number_format(number, as_f32);
  ck_assert_str_eq(printed.text, expected);
}

TEST(dtypes_go_by_our_names_and_numpys) {
  vk_dtype dtype;
  ck_assert(vk_dtype_parse("u16", &dtype) && dtype == VK_U16);
  ck_assert(vk_dtype_parse("int64", &dtype) && dtype == VK_I64);
  ck_assert(vk_dtype_parse("float32", &dtype) && dtype == VK_F32);
  ck_assert(!vk_dtype_parse("f16", &dtype) && !vk_dtype_parse("", &dtype));
}

TEST(integer_types_hold_their_range_and_no_more) {
  static const struct {
    vk_dtype dtype;
    int64_t low, high;
  } ranges[] = {
      {VK_U8, 0, UINT8_MAX},   {VK_I8, INT8_MIN, INT8_MAX},
      {VK_U16, 0, UINT16_MAX}, {VK_I16, INT16_MIN, INT16_MAX},
      {VK_U32, 0, UINT32_MAX}, {VK_I32, INT32_MIN, INT32_MAX},
      {VK_U64, 0, INT64_MAX},  {VK_I64, INT64_MIN, INT64_MAX},
  };
  for (int i = 0; i < VK_COUNT(ranges); i++) {
    vk_dtype dtype = ranges[i].dtype;
    int64_t low = ranges[i].low, high = ranges[i].high;
    ck_assert(round_trip(vk_integer(low), dtype).integer == low);
    ck_assert(round_trip(vk_integer(high), dtype).integer == high);
    ck_assert(low == INT64_MIN || !fits(vk_integer(low - 1), dtype));
    ck_assert(high == INT64_MAX || !fits(vk_integer(high + 1), dtype));
    ck_assert(round_trip(vk_real(100.0), dtype).integer == 100);
    ck_assert(!fits(vk_real(0.5), dtype) && !fits(vk_real(NAN), dtype));
    ck_assert(!fits(vk_real(INFINITY), dtype) && !fits(vk_real(0x1p64), dtype));
  }
}

TEST(the_top_half_of_u64_is_real) {
  vk_number top = round_trip(vk_real(0x1p63), VK_U64);
  ck_assert(!top.is_integer && top.real == 0x1p63);
  ck_assert(!fits(vk_real(0x1p63), VK_I64));
}

TEST(f32_rounds_but_does_not_overflow) {
  ck_assert(round_trip(vk_real(0.1), VK_F32).real == (double)0.1f);
  ck_assert(round_trip(vk_real(FLT_MAX), VK_F32).real == FLT_MAX);
  ck_assert(isinf(round_trip(vk_real(-INFINITY), VK_F32).real));
  ck_assert(isnan(round_trip(vk_real(NAN), VK_F32).real));
  ck_assert(signbit(round_trip(vk_real(-0.0), VK_F32).real));
  ck_assert(!fits(vk_real(1e39), VK_F32) && fits(vk_real(1e39), VK_F64));
}

TEST(numbers_print_with_the_fewest_digits) {
  check_format(vk_real(0.1), false, "0.1");
  check_format(vk_real(0.1 + 0.2), false, "0.30000000000000004");
  check_format(vk_real(0.1f), true, "0.1");
  check_format(vk_integer(INT64_MIN), false, "-9223372036854775808");
  check_format(vk_number_simplify(vk_real(512.0 / 2)), false, "256");
}

TEST(random_floats_read_back_exactly) {
  unsigned short seed[3] = {1, 2, 3};
  for (int i = 0; i < 5000; i++) {
    uint64_t bits = (uint64_t)jrand48(seed) << 32 | (uint32_t)jrand48(seed);
    vk_number wide = vk_number_load(VK_F64, &bits), narrow = vk_number_load(VK_F32, &bits);
    ck_assert(isnan(wide.real) || strtod(vk_number_format(wide, false).text, NULL) == wide.real);
    ck_assert(isnan(narrow.real) ||
              strtof(vk_number_format(narrow, true).text, NULL) == narrow.real);
  }
}

TEST(parsing_keeps_integers_exact_and_refuses_the_rest) {
  vk_number number;
  ck_assert(vk_number_parse("9007199254740993", &number) && number.integer == 9007199254740993);
  ck_assert(vk_number_parse("-2.5e3", &number) && !number.is_integer && number.real == -2500);
  ck_assert(vk_number_parse("18446744073709551616", &number) && number.real == 0x1p64);
  ck_assert(!vk_number_parse("", &number) && !vk_number_parse("1,5", &number));
  ck_assert(!vk_number_parse("2f", &number) && !vk_number_parse("-", &number));
}

TEST(slips_are_near_and_other_names_are_not) {
  ck_assert_int_eq(vk_slip_distance("radius", "RADIUS"), 0);
  ck_assert_int_eq(vk_slip_distance("raduis", "radius"), 1);
  ck_assert_int_eq(vk_slip_distance("conectivty", "connectivity"), 2);
  ck_assert_int_eq(vk_slip_distance("sigma", "radius"), -1);
}

TEST(sizes_are_in_binary_units) {
  ck_assert(!strcmp(vk_format_size(1023).text, "1023 B"));
  ck_assert(!strcmp(vk_format_size(1.5 * 0x1p30).text, "1.5 GiB"));
}
