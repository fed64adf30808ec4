#include "kernel/variant.h"

#include "kernel/lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char WHOLE_CONVERSIONS[] = "diuxXo";

void vk_variant_start(vk_variant *variant, const vk_template *template) {
  *variant = (vk_variant){.template = template, .unset_late = -1};
}

static bool unknown_parameter(const vk_template *template, const char *name, vk_error *error) {
  vk_text names = {0};
  const char *nearest = NULL;
  int least = INT32_MAX;
  for (int i = 0; i < template->parameter_count; i++) {
    const char *known = template->parameters[i].name;
    int distance = vk_slip_distance(name, known);
    if (distance >= 0 && distance < least) {
      least = distance;
      nearest = known;
    }
    vk_text_printf(&names, "%s%s", i ? ", " : "", known);
  }
  if (nearest)
    vk_error_set(error, VK_FAILED, "did you mean %s?", nearest);
  else
    vk_error_set(error, VK_FAILED, "it has %s", names.size ? names.data : "none");
  vk_text_free(&names);
  return vk_fail_within(error, "%s has no parameter %s; ", template->source.name, name);
}

bool vk_variant_set(vk_variant *variant, const char *name, vk_value value, vk_error *error) {
  int index = vk_template_find(variant->template, vk_span_of(name));
  if (index < 0)
    return unknown_parameter(variant->template, name, error);
  variant->values[index] = value;
  variant->values[index].is_set = true;
  return true;
}

// Checking ---------------------------------------------------------------------------------------

static vk_number_text as_given(vk_value value) {
  vk_number_text shown;
  if (!value.string)
    return vk_number_format(vk_number_simplify(value.number), false);
  snprintf(shown.text, sizeof shown.text, "'%.32s%s'", value.string,
           strlen(value.string) > 32 ? "..." : "");
  return shown;
}

static bool at_most(vk_number a, vk_number b) {
  return a.is_integer && b.is_integer ? a.integer <= b.integer : a.real <= b.real;
}

static bool check_range(const vk_parameter *p, vk_value value, vk_error *error) {
  if ((!p->has_low || at_most(p->low, value.number)) &&
      (!p->has_high || at_most(value.number, p->high)))
    return true;
  vk_number_text low = vk_number_format(p->low, false), high = vk_number_format(p->high, false);
  if (p->has_low && p->has_high)
    return vk_fail(error, "must be from %s to %s", low.text, high.text);
  return vk_fail(error, "must be at %s %s", p->has_low ? "least" : "most",
                 p->has_low ? low.text : high.text);
}

static vk_dtype number_type(const vk_variant *variant, const vk_parameter *p) {
  if (p->type == VK_ELEMENT)
    return variant->dtypes[p->element_of];
  if (p->type != VK_INTEGER)
    return p->type == VK_FLOAT ? VK_F32 : VK_F64;
  bool fits_int = p->has_low && p->has_high && p->low.real > INT32_MIN && p->high.real <= INT32_MAX;
  return fits_int ? VK_I32 : VK_I64;
}

static bool check_number(vk_variant *variant, int i, vk_error *error) {
  const vk_parameter *p = &variant->template->parameters[i];
  vk_value value = variant->values[i];
  if (value.string)
    return vk_fail(error, "must be a number");
  if (!check_range(p, value, error))
    return false;
  if (vk_number_store(value.number, variant->dtypes[i], &variant->bits[i]))
    return true;
  const vk_dtype_info *type = &vk_dtypes[variant->dtypes[i]];
  return p->type == VK_INTEGER ? vk_fail(error, "must be a whole number")
                               : vk_fail(error, "must fit %s (%s)", type->name, type->holds);
}

// The choice 1.0 may be given as the number 1, or as the string "1.0".
static bool names_choice(vk_value value, vk_span choice) {
  if (value.string)
    return vk_span_is(choice, value.string);
  char text[VK_MAX_NAME];
  vk_number number;
  snprintf(text, sizeof text, "%.*s", VK_SPAN(choice));
  return vk_number_parse(text, &number) && at_most(number, value.number) &&
         at_most(value.number, number);
}

static bool choose(vk_span choices, vk_value value, vk_span *chosen, vk_error *error) {
  for (const char *at = choices.start, *end = at + choices.size; at < end;) {
    const char *comma = memchr(at, ',', (size_t)(end - at));
    *chosen = (vk_span){at, (size_t)((comma ? comma : end) - at)};
    if (names_choice(value, *chosen))
      return true;
    at += chosen->size + 1;
  }
  return vk_fail(error, "must be one of %.*s", VK_SPAN(choices));
}

static bool check_dtype(vk_variant *variant, int i, vk_error *error) {
  vk_span choices = variant->template->parameters[i].choices;
  if (choices.size == 0)
    choices = vk_span_of("u8,i8,u16,i16,u32,i32,u64,i64,f32,f64");
  vk_value *value = &variant->values[i];
  if (!value->string || !vk_dtype_parse(value->string, &variant->dtypes[i]))
    return vk_fail(error, "must be one of %.*s", VK_SPAN(choices));
  value->string = vk_dtypes[variant->dtypes[i]].name;
  return choose(choices, *value, &variant->choices[i], error);
}

static bool check_value(vk_variant *variant, int i, vk_error *error) {
  const vk_parameter *p = &variant->template->parameters[i];
  vk_value value = variant->values[i];
  switch (p->type) {
  case VK_UNDECLARED:
  case VK_CODE:
    return true;
  case VK_DTYPE:
    return check_dtype(variant, i, error);
  case VK_CHOICE:
    return choose(p->choices, value, &variant->choices[i], error);
  default:
    return check_number(variant, i, error);
  }
}

// Whether the word beside the slash, on the side of `step`, makes the division a real one.
static bool is_real_literal(const char *text, const char *slash, int step) {
  const char *at = slash + step;
  while (at > text && *at == ' ')
    at += step;
  while (at > text && vk_is_name_char(*at))
    at += step;
  return *at == '.' &&
         (isdigit((unsigned char)at[1]) || (at > text && isdigit((unsigned char)at[-1])));
}

static bool is_in_division(const char *text, vk_span word) {
  const char *after = word.start + word.size, *before = word.start;
  after += strspn(after, " ");
  while (before > text && before[-1] == ' ')
    before--;
  if (after[0] == '/' && after[1] != '/' && after[1] != '*')
    return !is_real_literal(text, after, 1);
  return before - text > 2 && before[-1] == '/' && before[-2] != '/' && before[-2] != '*' &&
         !is_real_literal(text, before - 1, -1);
}

// Python would have written 1.0, where we write 1.
static void warn_of_division(const vk_template *template, const char *name, vk_value value,
                             vk_placeholder at) {
  const char *text = template->source.own.data;
  if (!value.string && !value.number.is_integer && vk_number_simplify(value.number).is_integer &&
      at.conversion == 's' && is_in_division(text, at.text))
    vk_warn_once(
        "%s:%d: %s is a float with a whole value, which is filled in as an integer, so this "
        "may be an integer division; declare `%%param %s float` or `%%param %s integer`",
        template->source.name, 1 + vk_count_lines(text, at.text.start), name, name, name);
}

// An undeclared parameter must suit each placeholder that it fills.
static bool check_conversions(const vk_variant *variant, int i, vk_error *error) {
  const vk_parameter *p = &variant->template->parameters[i];
  vk_value value = variant->values[i];
  const char *text = variant->template->source.own.data;
  for (vk_placeholder at; (at = vk_next_placeholder(text)).text.start;) {
    text = at.text.start + at.text.size;
    if (!vk_span_is(at.name, p->name))
      continue;
    warn_of_division(variant->template, p->name, value, at);
    bool is_whole = strchr(WHOLE_CONVERSIONS, at.conversion);
    vk_number number = value.number;
    bool is_number = !value.string || vk_number_parse(value.string, &number);
    if (!strchr("sr", at.conversion) &&
        (!is_number || (is_whole && !vk_number_simplify(number).is_integer)))
      return vk_fail(error, "fills %.*s, so it must be a %snumber", VK_SPAN(at.text),
                     is_whole ? "whole " : "");
  }
  return true;
}

static bool missing(const vk_variant *variant, int i, vk_error *error) {
  const vk_parameter *p = &variant->template->parameters[i];
  return vk_fail(error, "%s:%d: the parameter %s needs a value", variant->template->source.name,
                 p->line, p->name);
}

bool vk_variant_finish(vk_variant *variant, vk_error *error) {
  const vk_template *template = variant->template;
  for (int i = 0; i < template->parameter_count; i++) {
    const vk_parameter *p = &template->parameters[i];
    vk_value *value = &variant->values[i];
    if (!value->is_set && p->default_value[0]) {
      *value = (vk_value){.is_set = true};
      if (p->type > VK_ELEMENT || !vk_number_parse(p->default_value, &value->number))
        value->string = p->default_value;
    }
    if (p->type != VK_UNDECLARED && p->type <= VK_ELEMENT)
      variant->dtypes[i] = number_type(variant, p);
    variant->late_count += p->is_late;
    if (!value->is_set && !p->is_late && !p->may_be_code)
      return missing(variant, i, error);
    if (!value->is_set && p->is_late && variant->unset_late < 0)
      variant->unset_late = i;
    if (value->is_set && !(p->type == VK_UNDECLARED ? check_conversions(variant, i, error)
                                                    : check_value(variant, i, error)))
      return vk_fail_within(error, "%s:%d: the parameter %s is %s, but ", template->source.name,
                            p->line, p->name, as_given(*value).text);
  }
  return true;
}

bool vk_variant_check_late(const vk_variant *variant, vk_error *error) {
  return variant->unset_late < 0 || missing(variant, variant->unset_late, error);
}

// Printing ---------------------------------------------------------------------------------------

static bool is_read_at_launch(const vk_variant *variant, int i, vk_filling filling) {
  return filling == VK_AT_LAUNCH && variant->template->parameters[i].is_late;
}

static void print_real(double real, bool as_f32, const char *suffix, vk_text *out) {
  vk_number_text digits = vk_number_format(vk_real(real), as_f32);
  if (isfinite(real))
    vk_text_printf(out, "%s%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0", suffix);
  else
    vk_text_printf(out, "%s%s%s", real < 0 ? "-" : "", as_f32 ? "" : "(double)",
                   isnan(real) ? "NAN" : "INFINITY");
}

static void print_integer(int64_t integer, const char *suffix, vk_text *out) {
  if (integer == INT64_MIN)
    vk_text_puts(out, "INT64_MIN");
  else
    vk_text_printf(out, "%" PRId64 "%s", integer, suffix);
}

// A late literal has the type of its launch-time form, so that the two compute alike.
static void print_declared_number(const vk_variant *variant, int i, vk_text *out) {
  const vk_parameter *p = &variant->template->parameters[i];
  vk_dtype dtype = variant->dtypes[i];
  vk_number number = vk_number_load(dtype, &variant->bits[i]);
  if (vk_dtypes[dtype].is_float) {
    print_real(number.real, dtype == VK_F32, dtype == VK_F32 ? "f" : "", out);
  } else if (p->type == VK_INTEGER) {
    print_integer(number.integer, p->is_late && dtype == VK_I64 ? "ll" : "", out);
  } else if (dtype == VK_U64) {
    vk_text_printf(out, "%" PRIu64 "ull", variant->bits[i]);
  } else {
    vk_text_printf(out, "%s(", vk_dtypes[dtype].c_name);
    print_integer(number.integer, "", out);
    vk_text_puts(out, ")");
  }
}

// As Python's %, which is C's printf.
static void print_formatted(vk_number number, vk_placeholder at, vk_text *out) {
  char format[16], digits[512];
  bool is_whole = strchr(WHOLE_CONVERSIONS, at.conversion);
  snprintf(format, sizeof format, "%%%.*s%s%c", VK_SPAN(at.format), is_whole ? "ll" : "",
           at.conversion == 'u' ? 'd' : at.conversion);
  if (is_whole)
    snprintf(digits, sizeof digits, format, (long long)number.integer);
  else
    vk_real_print(digits, sizeof digits, format, number.real);
  vk_text_puts(out, digits);
}

static void print_plain_number(vk_number number, vk_placeholder at, vk_text *out) {
  // PyCUDA templates write %(X)sf for a float, and 2f is no number.
  bool needs_point = strchr("feEF", at.conversion) || at.text.start[at.text.size] == 'f';
  bool has_format =
      at.format.size > 0 ? !strchr("sr", at.conversion) : strchr("xXo", at.conversion) != NULL;
  number = vk_number_simplify(number);
  if (has_format && isfinite(number.real))
    print_formatted(number, at, out);
  else if (number.is_integer && !needs_point)
    print_integer(number.integer, "", out);
  else
    print_real(number.real, false, "", out);
}

static void print_value(const vk_variant *variant, vk_filling filling, vk_placeholder at,
                        vk_text *out) {
  int i = vk_template_find(variant->template, at.name);
  const vk_parameter *p = &variant->template->parameters[i];
  vk_value value = variant->values[i];
  if (is_read_at_launch(variant, i, filling)) {
    vk_text_printf(out, "vk_late.p_%s", p->name);
    return;
  }
  if (!value.is_set) {
    vk_text_add(out, at.text.start, at.text.size);
    return;
  }
  bool is_negative = value.string ? value.string[0] == '-' : signbit(value.number.real);
  if (is_negative && out->size > 0 && out->data[out->size - 1] == '-')
    vk_text_puts(out, " ");
  if (p->type == VK_DTYPE)
    vk_text_puts(out, vk_dtypes[variant->dtypes[i]].c_name);
  else if (p->type == VK_CHOICE)
    vk_text_add(out, variant->choices[i].start, variant->choices[i].size);
  else if (value.string && p->type == VK_UNDECLARED && !strchr("sr", at.conversion) &&
           vk_number_parse(value.string, &value.number))
    print_formatted(vk_number_simplify(value.number), at, out);
  else if (value.string)
    vk_text_puts(out, value.string);
  else if (p->type == VK_UNDECLARED || p->type == VK_CODE)
    print_plain_number(value.number, at, out);
  else
    print_declared_number(variant, i, out);
}

typedef struct {
  vk_text *out;
  int line;     // in the template
  bool drifted; // a value of several lines has put the compiler's count out
} line_keeper;

static void copy_lines(line_keeper *keeper, const char *from, const char *to) {
  for (const char *end; (end = memchr(from, '\n', (size_t)(to - from))); from = end + 1) {
    vk_text_add(keeper->out, from, (size_t)(end + 1 - from));
    keeper->line = strncmp(from, "#line ", 6) ? keeper->line + 1 : (int)strtol(from + 6, NULL, 10);
    if (keeper->drifted && (end == from || end[-1] != '\\')) {
      vk_text_printf(keeper->out, "#line %d\n", keeper->line);
      keeper->drifted = false;
    }
  }
  vk_text_add(keeper->out, from, (size_t)(to - from));
}

void vk_variant_fill(const vk_variant *variant, vk_filling filling, const char *text,
                     vk_text *out) {
  line_keeper keeper = {out, 1, false};
  for (vk_placeholder at; (at = vk_next_placeholder(text)).text.start;) {
    copy_lines(&keeper, text, at.text.start);
    text = at.text.start + at.text.size;
    size_t before = out->size;
    if (at.name.size == 0)
      vk_text_puts(out, "%");
    else
      print_value(variant, filling, at, out);
    keeper.drifted |= out->size > before && strchr(out->data + before, '\n');
  }
  copy_lines(&keeper, text, text + strlen(text));
}

vk_hash vk_variant_hash(const vk_variant *variant, vk_filling filling) {
  const vk_template *template = variant->template;
  vk_hash hash = template->source.hash;
  for (int i = 0; i < template->parameter_count; i++) {
    vk_value value = variant->values[i];
    vk_parameter_type type = template->parameters[i].type;
    if (is_read_at_launch(variant, i, filling) || !value.is_set) {
      hash = vk_hash_add(hash, "", 0);
    } else if (type == VK_CHOICE) {
      hash = vk_hash_add(hash, variant->choices[i].start, variant->choices[i].size);
    } else if (value.string) {
      hash = vk_hash_string(vk_hash_string(hash, "string"), value.string);
    } else if (type == VK_UNDECLARED || type == VK_CODE) {
      hash = vk_hash_string(hash, as_given(value).text);
    } else {
      hash = vk_hash_add(hash, &variant->bits[i], sizeof variant->bits[i]);
    }
  }
  return hash;
}

void vk_variant_late_fields(const vk_variant *variant, vk_filling filling, vk_text *out) {
  for (int i = 0; i < variant->template->parameter_count; i++)
    if (is_read_at_launch(variant, i, filling))
      vk_text_printf(out, "alignas(8) %s p_%s; ", vk_dtypes[variant->dtypes[i]].c_name,
                     variant->template->parameters[i].name);
  vk_text_puts(out, "alignas(8) char end;");
}

void vk_variant_late_values(const vk_variant *variant, uint64_t *slots) {
  for (int i = 0; i < variant->template->parameter_count; i++)
    if (variant->template->parameters[i].is_late)
      *slots++ = variant->bits[i];
}

void vk_variant_describe(const vk_variant *variant, vk_filling filling, vk_text *out) {
  const vk_template *template = variant->template;
  vk_text_puts(out, basename(template->source.name));
  for (int i = 0; i < template->parameter_count; i++) {
    const char *string = variant->values[i].string;
    if (template->parameters[i].may_be_code && !variant->values[i].is_set)
      continue;
    vk_text_printf(out, " %s=", template->parameters[i].name);
    if (is_read_at_launch(variant, i, filling)) {
      vk_text_puts(out, "late");
    } else if (string) {
      size_t shown = strcspn(string, "\n");
      shown = shown < 40 ? shown : 40;
      vk_text_printf(out, "%.*s%s", (int)shown, string, string[shown] ? "..." : "");
    } else {
      vk_text_puts(out, as_given(variant->values[i]).text);
    }
  }
}
