#include "device/cuda/negation.h"

#include <ctype.h>
#include <string.h>

static const char NEGATION[] = "\tneg.s32 \t";

typedef struct {
  vk_span opcode, result;
  const char *end;
} instruction;

static instruction instruction_at(const char *place) {
  while (place[-1] != '\n')
    place--;
  place += strspn(place, " \t");
  vk_span opcode = {place, strcspn(place, " \t\n")};
  place += opcode.size + strspn(place + opcode.size, " \t");
  return (instruction){opcode, {place, strcspn(place, ",\n")}, place + strcspn(place, "\n")};
}

// The next mention of a register before `end`, or NULL.
static const char *next_use(vk_span name, const char *from, const char *end) {
  while ((from = memmem(from, (size_t)(end - from), name.start, name.size)) &&
         isdigit((unsigned char)from[name.size]))
    from++;
  return from;
}

// A result that is also needed elsewhere is not fused.
static bool is_fused(instruction inner, const char *end) {
  if (strncmp(inner.opcode.start, "max.", 4) != 0 && strncmp(inner.opcode.start, "min.", 4) != 0)
    return false;
  const char *use = next_use(inner.result, inner.end, end);
  if (!use)
    return false;
  instruction outer = instruction_at(use);
  return !strncmp(outer.opcode.start, inner.opcode.start, inner.opcode.size) &&
         !next_use(inner.result, outer.end, end);
}

static bool is_at_risk(const char *negation) {
  const char *end = strstr(negation, "\n}"); // of the function, whose registers are its own
  instruction negated = instruction_at(negation);
  for (const char *use = negated.end; end && (use = next_use(negated.result, use, end)); use++)
    if (is_fused(instruction_at(use), end))
      return true;
  return false;
}

bool vk_protect_negations(vk_text *ptx) {
  vk_text mended = {0};
  const char *copied = vk_text_string(ptx);
  for (const char *at = copied; (at = strstr(at, NEGATION)); at++)
    if (is_at_risk(at)) {
      instruction negated = instruction_at(at);
      vk_text_add(&mended, copied, (size_t)(at - copied));
      vk_text_printf(&mended, "\tnot.b32 \t%.*s add.s32 \t%.*s, %.*s, 1;",
                     (int)(negated.end - negated.result.start), negated.result.start,
                     VK_SPAN(negated.result), VK_SPAN(negated.result));
      copied = negated.end;
    }
  if (mended.size == 0 && !mended.failed)
    return false;
  vk_text_puts(&mended, copied);
  vk_text_free(ptx);
  *ptx = mended;
  return true;
}
