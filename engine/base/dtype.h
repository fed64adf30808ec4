// Element types, and numbers on their way into and out of them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// templates/prelude/signature.h numbers the types in this order too.
typedef enum {
  VK_U8,
  VK_I8,
  VK_U16,
  VK_I16,
  VK_U32,
  VK_I32,
  VK_U64,
  VK_I64,
  VK_F32,
  VK_F64,
  VK_DTYPE_COUNT,
} vk_dtype;

typedef struct {
  const char *name, *numpy_name, *c_name;
  size_t size;
  bool is_float, is_signed;
  const char *holds; // its values, in words
} vk_dtype_info;

extern const vk_dtype_info vk_dtypes[VK_DTYPE_COUNT];

bool vk_dtype_parse(const char *name, vk_dtype *dtype); // our name or NumPy's

// A number as Lua has them. A u64 above INT64_MAX is a real.
typedef struct {
  bool is_integer;
  int64_t integer;
  double real; // always set
} vk_number;

vk_number vk_integer(int64_t value);
vk_number vk_real(double value);
vk_number vk_number_simplify(vk_number number); // 256.0 becomes 256

// False if the type cannot hold the number. Rounding to a float type is no failure.
bool vk_number_store(vk_number number, vk_dtype dtype, void *element);
vk_number vk_number_load(vk_dtype dtype, const void *element);

typedef struct {
  char text[40];
} vk_number_text;

// The fewest digits that read back as the same f32, or else f64, whatever the locale.
vk_number_text vk_number_format(vk_number number, bool as_f32);
// printf of one double, whatever the locale.
void vk_real_print(char *text, size_t size, const char *format, double real);
bool vk_number_parse(const char *text, vk_number *number);
