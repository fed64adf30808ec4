#include "device/cuda/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The source's name for a symbol of the Itanium ABI. False for a C++ template's instance.
static bool demangle(vk_span symbol, char *name, size_t size) {
  const char *at = symbol.start + 2, *end = symbol.start + symbol.size;
  if (strncmp(symbol.start, "_Z", 2) != 0)
    return snprintf(name, size, "%.*s", VK_SPAN(symbol)) < (int)size;
  bool is_nested = *at == 'N';
  size_t used = 0;
  at += is_nested;
  do {
    char *part;
    long length = strtol(at + (*at == 'L'), &part, 10); // L marks what is static
    if (length <= 0 || length > end - part || used + (size_t)length + 3 > size)
      return false;
    // These stand for a namespace without a name, and for the file.
    if (strncmp(part, "_GLOBAL__N", 10) != 0 && strncmp(part, "_INTERNAL", 9) != 0)
      used +=
          (size_t)snprintf(name + used, size - used, "%s%.*s", used ? "::" : "", (int)length, part);
    at = part + length;
  } while (is_nested && *at != 'E');
  return used > 0 && (is_nested || *at != 'I');
}

// What a line such as `.visible .entry NAME(` or `.const .align 4 .b8 NAME[8];` defines.
static vk_span defined_by(const char *line, bool is_kernel) {
  bool is_meant = false;
  while (*line == '.' || (*line >= '0' && *line <= '9')) {
    vk_span word = {line, strcspn(line, " \t\n")};
    is_meant |= is_kernel ? vk_span_is(word, ".entry")
                          : vk_span_is(word, ".global") || vk_span_is(word, ".const");
    line += word.size + strspn(line + word.size, " \t");
  }
  return (vk_span){line, is_meant ? strcspn(line, " \t\n([=;") : 0};
}

// A macro may have opened a namespace that the scanner did not see, so the name's end is enough.
vk_span vk_ptx_symbol(const char *ptx, const char *name, bool is_kernel) {
  vk_span found[2] = {0}; // by its whole name, and by its end
  int counts[2] = {0};
  size_t size = strlen(name);
  for (const char *line = strstr(ptx, "\n."); line; line = strstr(line + 1, "\n.")) {
    vk_span symbol = defined_by(line + 1, is_kernel);
    char full[1024];
    if (symbol.size == 0 || !demangle(symbol, full, sizeof full) || strlen(full) < size)
      continue;
    const char *end = full + strlen(full) - size;
    if (!strcmp(end, name) && (end == full || end[-1] == ':')) {
      found[end != full] = symbol;
      counts[end != full]++;
    }
  }
  int best = counts[0] == 0;
  return counts[best] == 1 ? found[best] : (vk_span){0};
}
