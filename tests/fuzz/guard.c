// A libFuzzer target for the viewer's guard. The input's lines are the method, the path, the Host
// and the Origin. What passes must also match patterns that state the rules independently.
#include "modules/web/guard.h"

#undef NDEBUG
#include <assert.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define TOKEN "0123456789abcdef0123456789abcdef"
#define LOOPBACK "(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?$"

static bool matches(const char *text, const char *pattern, int flags) {
  regex_t compiled;
  regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | flags);
  bool is_match = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return is_match;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  char *text = strndup(bytes, size), *rest = text, *lines[4] = {0};
  // Each in memory of its own, so that a read past its end is caught.
  for (int i = 0; i < 4 && rest; i++)
    lines[i] = strdup(strsep(&rest, "\n"));
  vk_web_head head = {lines[0], lines[1], lines[2], lines[3]};
  if (head.path && vk_web_judge(&head, TOKEN).status == 200) {
    assert(strcmp(head.method, "GET") == 0);
    assert(matches(head.path, "^/" TOKEN "/([a-z0-9_-][a-z0-9_.-]*)?$", 0));
    assert(matches(head.host, "^" LOOPBACK, REG_ICASE));
    assert(!head.origin || matches(head.origin, "^http://" LOOPBACK, REG_ICASE));
  }
  for (int i = 0; i < 4; i++)
    free(lines[i]);
  free(text);
  return 0;
}
