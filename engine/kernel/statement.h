// Reads the names out of C++ declarations. Types and layouts are left to the compiler.
#pragma once

#include "kernel/lexer.h"

enum { VK_MAX_DECLARATORS = 64 };

typedef enum {
  VK_VARIABLES, // none or more
  VK_FUNCTION,
  VK_UNREADABLE, // a macro, a bit-field, a reference or a pointer to a function
} vk_statement_kind;

typedef struct {
  vk_statement_kind kind;
  vk_span names[VK_MAX_DECLARATORS];
  int count;
  bool is_constant, is_shared, is_static; // by __constant__, __shared__ and static
  const char *end;                        // past its `;`, or at a function's parameters
} vk_statement;

// `own_name` is that of the struct which it is in, to tell a constructor from a macro.
vk_statement vk_read_statement(const char *cursor, vk_span own_name);

// What follows `__global__`. The name is empty unless a definition does.
typedef struct {
  vk_span name, parameters;
} vk_kernel_head;

vk_kernel_head vk_read_kernel_head(const char *cursor);

// What follows `struct`, `class` or `union`. `body` is NULL unless a definition does.
typedef struct {
  vk_span name, bases;
  const char *body; // just inside its brace
  bool is_union;
} vk_record;

vk_record vk_read_record(vk_token keyword);

// Writes the member through which templates/prelude/signature.h lists the record's fields. Where
// they cannot all be named, it hides any such member of a base. The text may have several lines.
void vk_describe_record(vk_record record, vk_text *out);

// The name of a kernel's parameter, counted from 0. Empty if it has none.
vk_span vk_parameter_name(const char *parameters, int index);
