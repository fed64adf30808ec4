#include "modules/web/guard.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { REQUESTS_A_SECOND = 2000 };

// Any other name may be that of a site which has pointed it at this machine. The port is free,
// since `ssh -L` may change it.
static bool is_loopback(const char *host) {
  static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    size_t length = strlen(names[i]);
    if (strncasecmp(host, names[i], length) != 0)
      continue;
    const char *port = host + length;
    return !*port || (*port == ':' && port[1] && !port[1 + strspn(port + 1, "0123456789")]);
  }
  return false;
}

static bool is_own_origin(const char *origin, const char *host) {
  static const char scheme[] = "http://";
  return !strncmp(origin, scheme, strlen(scheme)) && !strcasecmp(origin + strlen(scheme), host);
}

// Its time does not tell how much of a guess was right.
static bool begins_with_token(const char *path, const char *token) {
  if (strnlen(path, VK_TOKEN_LENGTH + 2) < VK_TOKEN_LENGTH + 2)
    return false;
  int difference = (path[0] ^ '/') | (path[VK_TOKEN_LENGTH + 1] ^ '/');
  for (int i = 0; i < VK_TOKEN_LENGTH; i++)
    difference |= path[1 + i] ^ token[i];
  return difference == 0;
}

static bool is_plain_name(const char *name) {
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_.-");
  return !name[length] && length <= VK_LONGEST_NAME && name[0] != '.';
}

vk_web_verdict vk_web_judge(const vk_web_head *head, const char *token) {
  if (!head->host || !is_loopback(head->host))
    return (vk_web_verdict){403, "The Host must be 127.0.0.1 or localhost. Use ssh -L from afar."};
  if (head->origin && !is_own_origin(head->origin, head->host))
    return (vk_web_verdict){403, "The Origin is another site, which may not use the viewer."};
  if (!begins_with_token(head->path, token))
    return (vk_web_verdict){403, "The token is missing or wrong. Open the whole printed URL."};
  if (strcmp(head->method, "GET") != 0)
    return (vk_web_verdict){405, "The viewer takes only GET."};
  if (head->has_body)
    return (vk_web_verdict){413, "The viewer takes no request with a body."};
  if (strlen(head->path) + head->query_size > VK_LONGEST_URL || head->arguments > VK_MOST_ARGUMENTS)
    return (vk_web_verdict){414, "The URL is too long, or has too many arguments."};
  const char *name = head->path + VK_TOKEN_LENGTH + 2;
  return is_plain_name(name) ? (vk_web_verdict){200, name}
                             : (vk_web_verdict){404, "The viewer has nothing of that name."};
}

bool vk_web_has_credit(vk_web_rate *rate, double now) {
  rate->debt = fmax(0, rate->debt - (now - rate->when) * REQUESTS_A_SECOND);
  rate->when = now;
  if (rate->debt + 1 > REQUESTS_A_SECOND)
    return false;
  rate->debt++;
  return true;
}
