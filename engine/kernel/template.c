#include "kernel/template.h"

#include "kernel/lexer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const TYPE_NAMES[] = {
    [VK_UNDECLARED] = "undeclared", [VK_INTEGER] = "integer", [VK_FLOAT] = "float",
    [VK_DOUBLE] = "double",         [VK_ELEMENT] = "element", [VK_DTYPE] = "dtype",
    [VK_CHOICE] = "choice",         [VK_CODE] = "code",
};

const char *vk_parameter_type_name(vk_parameter_type type) {
  return TYPE_NAMES[type];
}

int vk_template_find(const vk_template *template, vk_span name) {
  for (int i = 0; i < template->parameter_count; i++)
    if (vk_span_is(name, template->parameters[i].name))
      return i;
  return -1;
}

static vk_span name_at(const char *text) {
  vk_span name = {text, 0};
  while (vk_is_name_char(text[name.size]))
    name.size++;
  return name;
}

// A sign needs digits after it, or `i %(n)+e` would be taken for one.
static vk_span format_at(const char *text) {
  const char *digits = "0123456789", *end = text + strspn(text, "+-#0");
  size_t width = strspn(end, digits),
         precision = end[width] == '.' ? strspn(end + width + 1, digits) : 0;
  end += width + (precision > 0) + precision;
  bool is_format = width + precision > 0 && width <= 2 && precision <= 2 && end - text <= 8;
  return (vk_span){text, is_format ? (size_t)(end - text) : *text == '#'};
}

vk_placeholder vk_next_placeholder(const char *text) {
  for (const char *at = strchr(text, '%'); at; at = strchr(at + 1, '%')) {
    if (at[1] == '%')
      return (vk_placeholder){.text = {at, 2}};
    if (at[1] != '(')
      continue;
    vk_span name = name_at(at + 2);
    const char *close = name.start + name.size;
    if (name.size == 0 || close[0] != ')')
      continue;
    vk_span format = format_at(close + 1);
    char conversion = format.start[format.size];
    bool is_bare = format.size == 0;
    if (conversion && strchr("sdfgiueEFGxXor", conversion))
      return (vk_placeholder){{at, name.size + format.size + 4},
                              name,
                              format,
                              conversion,
                              !is_bare || !strchr("sdfg", conversion)};
  }
  return (vk_placeholder){0};
}

static vk_parameter *add_parameter(vk_template *template, vk_span name, int line, vk_error *error) {
  if (name.size >= VK_MAX_NAME || template->parameter_count == VK_MAX_PARAMETERS) {
    vk_error_set(error, VK_FAILED, "a template may have %d parameters, with names of %d letters",
                 VK_MAX_PARAMETERS, VK_MAX_NAME - 1);
    return NULL;
  }
  vk_parameter *parameter = &template->parameters[template->parameter_count++];
  *parameter = (vk_parameter){.line = line};
  memcpy(parameter->name, name.start, name.size);
  return parameter;
}

// The next word of a declaration. It is empty at the end of the line and at the "--" before a
// remark.
static vk_span next_word(const char **cursor) {
  const char *start = *cursor + strspn(*cursor, " \t");
  vk_span word = {start, *start == '=' ? 1 : strcspn(start, " \t\n=")};
  if (vk_span_is(word, "--") || vk_span_is(word, "*/"))
    word.size = 0;
  *cursor = start + word.size;
  return word;
}

static bool parse_bound(vk_span text, bool *is_given, vk_number *bound) {
  char copy[VK_MAX_NAME];
  snprintf(copy, sizeof copy, "%.*s", VK_SPAN(text));
  *is_given = text.size > 0;
  return !*is_given || vk_number_parse(copy, bound);
}

static bool parse_range(vk_parameter *parameter, vk_span word) {
  const char *dots = memmem(word.start, word.size, "..", 2);
  if (!dots)
    return false;
  vk_span low = {word.start, (size_t)(dots - word.start)};
  vk_span high = {dots + 2, word.size - low.size - 2};
  return parse_bound(low, &parameter->has_low, &parameter->low) &&
         parse_bound(high, &parameter->has_high, &parameter->high);
}

static bool parse_type(const vk_template *template, vk_parameter *parameter, vk_span word,
                       vk_error *error) {
  for (int type = VK_INTEGER; type < VK_COUNT(TYPE_NAMES); type++)
    if (type != VK_ELEMENT && vk_span_is(word, TYPE_NAMES[type])) {
      parameter->type = (vk_parameter_type)type;
      return true;
    }
  int other = vk_template_find(template, word);
  if (other < 0 || template->parameters[other].type != VK_DTYPE)
    return vk_fail(error,
                   "%s has the unknown type '%.*s'; use integer, float, double, dtype, choice, "
                   "code, or the name of an earlier dtype parameter",
                   parameter->name, VK_SPAN(word));
  parameter->type = VK_ELEMENT;
  parameter->element_of = other;
  return true;
}

// What may follow the type, in any order: a range or choices, `late`, and `= default`.
static bool parse_details(vk_parameter *parameter, const char *cursor, vk_error *error) {
  bool is_number = parameter->type <= VK_ELEMENT;
  for (vk_span word; (word = next_word(&cursor)).size > 0;) {
    if (vk_span_is(word, "late")) {
      parameter->is_late = true;
    } else if (vk_span_is(word, "=")) {
      word = next_word(&cursor);
      if (word.size == 0 || word.size >= VK_MAX_NAME)
        return vk_fail(error, "the default of %s must be one short word", parameter->name);
      snprintf(parameter->default_value, VK_MAX_NAME, "%.*s", VK_SPAN(word));
    } else if (!is_number && parameter->type != VK_CODE && parameter->choices.size == 0) {
      parameter->choices = word;
    } else if (!is_number || !parse_range(parameter, word)) {
      return vk_fail(error,
                     "unexpected '%.*s' in the declaration of %s; a range is written 1..8, "
                     "choices a,b,c and a remark after --",
                     VK_SPAN(word), parameter->name);
    }
  }
  if (parameter->is_late && !is_number)
    return vk_fail(error, "%s cannot be late: only numbers can", parameter->name);
  if (parameter->type == VK_CHOICE && parameter->choices.size == 0)
    return vk_fail(error, "%s needs its choices, written a,b,c", parameter->name);
  return true;
}

static bool declare_parameter(vk_template *template, const char *cursor, int line,
                              vk_error *error) {
  vk_span name = next_word(&cursor);
  if (name.size == 0 || name_at(name.start).size != name.size)
    return vk_fail(error, "%%param needs a name and a type, as in `%%param RADIUS integer`");
  if (vk_template_find(template, name) >= 0)
    return vk_fail(error, "%.*s is declared twice", VK_SPAN(name));
  vk_parameter *parameter = add_parameter(template, name, line, error);
  return parameter && parse_type(template, parameter, next_word(&cursor), error) &&
         parse_details(parameter, cursor, error);
}

static bool declare_options(vk_template *template, const char *cursor, vk_error *error) {
  for (vk_span word; (word = next_word(&cursor)).size > 0;) {
    if (vk_span_is(word, "fmad"))
      template->options.fmad = true;
    else if (vk_span_is(word, "one_thread"))
      template->options.one_thread = true;
    else if (vk_span_is(word, "sliced"))
      template->options.sliced = true;
    else
      return vk_fail(error, "unknown option '%.*s'; use fmad or one_thread or sliced",
                     VK_SPAN(word));
  }
  return true;
}

static bool declare_block(vk_blocks *blocks, const char *cursor, vk_error *error) {
  unsigned long size[3] = {1, 1, 1};
  int axes = 0;
  for (cursor += strspn(cursor, " \t"); axes < 3 && isdigit((unsigned char)*cursor); axes++) {
    char *end;
    size[axes] = strtoul(cursor, &end, 10);
    cursor = end + strspn(end, " \t,");
  }
  bool fits = size[0] <= 1024 && size[1] <= 1024 && size[2] <= 64;
  unsigned long threads = fits ? size[0] * size[1] * size[2] : 0;
  if (axes == 0 || next_word(&cursor).size > 0 || threads < 1 || threads > 1024)
    return vk_fail(error, "%%block takes one to three sizes, such as 256 or 32,8, which make 1 to "
                          "1024 threads with at most 64 along z");
  if (blocks->count == VK_MAX_BLOCKS)
    return vk_fail(error, "a template may have %d %%block lines", VK_MAX_BLOCKS);
  for (int axis = 0; axis < 3; axis++)
    blocks->sizes[blocks->count][axis] = (unsigned)size[axis];
  blocks->count++;
  return true;
}

// A comment may begin a line with % for reasons of its own, so only a near miss is an error.
static bool check_slip(vk_span word, vk_span next, vk_error *error) {
  static const char *const keywords[] = {"%param", "%parameter", "%option", "%precompile",
                                         "%block"};
  bool has_number = next.size > 0 && isdigit((unsigned char)*next.start);
  char typed[VK_MAX_NAME];
  snprintf(typed, sizeof typed, "%.*s", VK_SPAN(word));
  for (int i = 0; i < VK_COUNT(keywords) - !has_number; i++)
    if (vk_slip_distance(typed, keywords[i]) >= 0)
      return vk_fail(
          error, "unknown declaration '%s'; use %%param, %%option, %%block or %%precompile", typed);
  return true;
}

static bool declare(vk_template *template, const char *cursor, int line, vk_error *error) {
  vk_span keyword = next_word(&cursor);
  if (vk_span_is(keyword, "%param"))
    return declare_parameter(template, cursor, line, error);
  if (vk_span_is(keyword, "%option"))
    return declare_options(template, cursor, error);
  if (vk_span_is(keyword, "%block")) {
    // It may be prose in a template of release 0.1, which had no such declaration.
    if (!declare_block(&template->blocks, cursor, error))
      vk_warn_once("%s:%d: this line is ignored: %s", template->source.name, line, error->message);
    return true;
  }
  if (!vk_span_is(keyword, "%precompile"))
    return check_slip(keyword, next_word(&cursor), error);
  if (template->precompile_count == VK_MAX_PRECOMPILES)
    return vk_fail(error, "a template may have %d %%precompile lines", VK_MAX_PRECOMPILES);
  const char *start = cursor, *end = cursor;
  while (next_word(&cursor).size > 0)
    end = cursor;
  template->precompiles[template->precompile_count++] = (vk_span){start, (size_t)(end - start)};
  return true;
}

static bool read_declarations(vk_template *template, vk_error *error) {
  const char *text = template->source.own.data, *cursor = text;
  const char *first_code = vk_next_token(&cursor).text.start;
  for (int line = 1; *text; line++) {
    const char *start = text + strspn(text, " \t/*");
    bool is_opening = start < first_code;
    if (is_opening && start[0] == '%' && vk_is_name_char(start[1]) &&
        !declare(template, start, line, error))
      return vk_fail_within(error, "%s:%d: ", template->source.name, line);
    if (!is_opening && !strncmp(start, "%param ", 7) && memchr(text, '/', (size_t)(start - text)))
      return vk_fail(error, "%s:%d: %%param belongs in the opening comment, before any code",
                     template->source.name, line);
    text = strchrnul(start, '\n');
    text += *text == '\n';
  }
  return true;
}

static bool find_undeclared(vk_template *template, vk_error *error) {
  const char *text = template->source.own.data;
  int line = 1;
  for (vk_placeholder at; (at = vk_next_placeholder(text)).text.start;) {
    line += vk_count_lines(text, at.text.start);
    text = at.text.start + at.text.size;
    int known = vk_template_find(template, at.name);
    if (at.name.size == 0 || (known >= 0 && at.may_be_code))
      continue;
    vk_parameter *parameter =
        known >= 0 ? &template->parameters[known] : add_parameter(template, at.name, line, error);
    if (!parameter)
      return vk_fail_within(error, "%s:%d: ", template->source.name, line);
    parameter->may_be_code = at.may_be_code;
  }
  return true;
}

bool vk_template_load(vk_template *template, vk_source_request request, vk_error *error) {
  memset(template, 0, sizeof *template);
  bool ok = vk_source_load(&template->source, request, error) &&
            read_declarations(template, error) && find_undeclared(template, error);
  if (!ok)
    vk_template_free(template);
  return ok;
}

void vk_template_free(vk_template *template) {
  vk_source_free(&template->source);
}
