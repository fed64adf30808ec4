#include "base/cgroup.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A file that is absent or says "max" sets none.
static size_t read_limit(const char *path) {
  char text[32];
  FILE *file = fopen(path, "re");
  size_t bytes = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
  if (file)
    fclose(file);
  return bytes ? bytes : SIZE_MAX;
}

// Shortens `group` as it goes up.
static size_t lowest_above(const char *root, const char *tree, char *group, const char *name) {
  size_t lowest = SIZE_MAX;
  for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
    char path[2 * PATH_MAX];
    *end = '\0';
    snprintf(path, sizeof path, "%s%s%s/%s", root, tree, group, name);
    size_t limit = read_limit(path);
    lowest = limit < lowest ? limit : lowest;
  }
  return lowest;
}

// A line is "0::GROUP" in version 2, and "N:memory:GROUP" in version 1.
size_t vk_cgroup_memory(const char *list, const char *root) {
  FILE *file = fopen(list, "re");
  size_t lowest = SIZE_MAX;
  for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
    char *group = strchr(line, '/');
    size_t limit = SIZE_MAX;
    if (group && !strncmp(line, "0::", 3))
      limit = lowest_above(root, "", group, "memory.max");
    else if (group && strstr(line, ":memory:"))
      limit = lowest_above(root, "/memory", group, "memory.limit_in_bytes");
    lowest = limit < lowest ? limit : lowest;
  }
  if (file)
    fclose(file);
  return lowest;
}
