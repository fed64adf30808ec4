// Which requests reach Lua. Other people use the same host, and other sites the same browser.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { VK_TOKEN_LENGTH = 32, VK_LONGEST_NAME = 64, VK_LONGEST_URL = 2048, VK_MOST_ARGUMENTS = 48 };

typedef struct {
  const char *method, *path;
  const char *host, *origin; // NULL if the header is absent
  size_t query_size, arguments;
  bool has_body;
} vk_web_head;

typedef struct {
  unsigned status;
  const char *text; // with the status 200, the name after the token; else why not
} vk_web_verdict;

vk_web_verdict vk_web_judge(const vk_web_head *head, const char *token);

// A token bucket. Zeroed, it is full.
typedef struct {
  double debt, when;
} vk_web_rate;

bool vk_web_has_credit(vk_web_rate *rate, double now);
