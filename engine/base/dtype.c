#include "base/dtype.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are narrowed by their bytes");

const vk_dtype_info vk_dtypes[VK_DTYPE_COUNT] = {
    {"u8", "uint8", "uint8_t", 1, false, false, "whole numbers from 0 to 255"},
    {"i8", "int8", "int8_t", 1, false, true, "whole numbers from -128 to 127"},
    {"u16", "uint16", "uint16_t", 2, false, false, "whole numbers from 0 to 65535"},
    {"i16", "int16", "int16_t", 2, false, true, "whole numbers from -32768 to 32767"},
    {"u32", "uint32", "uint32_t", 4, false, false, "whole numbers from 0 to 4294967295"},
    {"i32", "int32", "int32_t", 4, false, true, "whole numbers from -2147483648 to 2147483647"},
    {"u64", "uint64", "uint64_t", 8, false, false, "whole numbers from 0 to 2^64 - 1"},
    {"i64", "int64", "int64_t", 8, false, true, "whole numbers from -2^63 to 2^63 - 1"},
    {"f32", "float32", "float", 4, true, true, "numbers up to 3.4e38 in size"},
    {"f64", "float64", "double", 8, true, true, "any number"},
};

bool vk_dtype_parse(const char *name, vk_dtype *dtype) {
  for (int i = 0; i < VK_DTYPE_COUNT; i++)
    if (!strcmp(name, vk_dtypes[i].name) || !strcmp(name, vk_dtypes[i].numpy_name)) {
      *dtype = (vk_dtype)i;
      return true;
    }
  return false;
}

vk_number vk_integer(int64_t value) {
  return (vk_number){.is_integer = true, .integer = value, .real = (double)value};
}

vk_number vk_real(double value) {
  return (vk_number){.real = value};
}

vk_number vk_number_simplify(vk_number number) {
  double real = number.real;
  bool is_whole = real == floor(real) && real >= -0x1p63 && real < 0x1p63;
  return !number.is_integer && is_whole ? vk_integer((int64_t)real) : number;
}

static bool store_integer(vk_number number, const vk_dtype_info *type, void *element) {
  if (!number.is_integer) {
    if (type->is_signed || type->size < 8 || !(number.real >= 0x1p63 && number.real < 0x1p64))
      return false;
    memcpy(element, &(uint64_t){(uint64_t)number.real}, 8);
    return true;
  }
  int value_bits = 8 * (int)type->size - type->is_signed;
  int64_t highest = value_bits >= 63 ? INT64_MAX : (INT64_C(1) << value_bits) - 1;
  if (number.integer > highest || number.integer < (type->is_signed ? -highest - 1 : 0))
    return false;
  memcpy(element, &number.integer, type->size);
  return true;
}

bool vk_number_store(vk_number number, vk_dtype dtype, void *element) {
  if (dtype == VK_F64) {
    memcpy(element, &number.real, 8);
    return true;
  }
  if (dtype != VK_F32)
    return store_integer(vk_number_simplify(number), &vk_dtypes[dtype], element);
  float rounded = (float)number.real;
  if (isinf(rounded) && isfinite(number.real))
    return false;
  memcpy(element, &rounded, 4);
  return true;
}

vk_number vk_number_load(vk_dtype dtype, const void *element) {
  const vk_dtype_info *type = &vk_dtypes[dtype];
  union {
    uint64_t bits;
    float f32;
    double f64;
  } value = {0};
  memcpy(&value, element, type->size);
  if (type->is_float)
    return vk_real(dtype == VK_F32 ? value.f32 : value.f64);
  if (!type->is_signed)
    return value.bits > INT64_MAX ? vk_real((double)value.bits) : vk_integer((int64_t)value.bits);
  int unused_bits = 64 - 8 * (int)type->size;
  return vk_integer((int64_t)(value.bits << unused_bits) >> unused_bits);
}

// A script or a host program may have chosen a locale with a decimal comma.
static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
  locale_t ours = uselocale(previous);
  if (ours != previous)
    freelocale(ours);
}

vk_number_text vk_number_format(vk_number number, bool as_f32) {
  vk_number_text out;
  if (number.is_integer) {
    snprintf(out.text, sizeof out.text, "%" PRId64, number.integer);
    return out;
  }
  locale_t previous = enter_c_locale();
  for (int digits = as_f32 ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(out.text, sizeof out.text, "%.*g", digits, number.real);
    if (as_f32 ? strtof(out.text, NULL) == (float)number.real
               : strtod(out.text, NULL) == number.real)
      break;
  }
  leave_c_locale(previous);
  return out;
}

void vk_real_print(char *text, size_t size, const char *format, double real) {
  locale_t previous = enter_c_locale();
  snprintf(text, size, format, real);
  leave_c_locale(previous);
}

bool vk_number_parse(const char *text, vk_number *number) {
  char *end;
  errno = 0;
  *number = vk_integer(strtoll(text, &end, 10));
  if (*end != '\0' || errno != 0) {
    locale_t previous = enter_c_locale();
    *number = vk_real(strtod(text, &end));
    leave_c_locale(previous);
  }
  return end != text && *end == '\0';
}
