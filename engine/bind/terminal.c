// The terminal on standard output: its size, and its answers to questions.
#include "base/progress.h"
#include "bind/bind.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 1024, PATIENCE_MS = 1000 };

static int terminal_size(lua_State *L) {
  struct winsize window;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
    return 0;
  lua_pushinteger(L, window.ws_col ? window.ws_col : 80);
  lua_pushinteger(L, window.ws_row ? window.ws_row : 24);
  lua_pushinteger(L, window.ws_xpixel);
  lua_pushinteger(L, window.ws_ypixel);
  return 4;
}

static bool has_input(int milliseconds) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

// The answer about the device's attributes is ESC [ ? numbers c.
static bool is_whole(const char *answer) {
  const char *start = strstr(answer, "\033[?");
  return start && start[3 + strspn(start + 3, "0123456789;")] == 'c';
}

// Every terminal tells its attributes, so asking for them last marks the end of its answers. What
// the user has typed ahead would be taken for one, and then nothing is asked.
static int terminal_ask(lua_State *L) {
  const char *question = luaL_checkstring(L, 1);
  struct termios before;
  if (tcgetpgrp(STDIN_FILENO) != getpgrp() || !isatty(STDOUT_FILENO) ||
      tcgetattr(STDIN_FILENO, &before) != 0)
    return 0;
  struct termios silent = before;
  silent.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
  silent.c_cc[VMIN] = 1;
  tcsetattr(STDIN_FILENO, TCSANOW, &silent);
  char answer[LONGEST_ANSWER + 1] = {0};
  bool asks = !has_input(0);
  if (asks) {
    printf("%s\033[c", question);
    fflush(stdout);
  }
  for (int size = 0; asks && size < LONGEST_ANSWER && !is_whole(answer); size++)
    if (!has_input(PATIENCE_MS) || read(STDIN_FILENO, &answer[size], 1) != 1)
      break;
  tcsetattr(STDIN_FILENO, TCSANOW, &before);
  lua_pushstring(L, asks ? answer : NULL);
  return 1;
}

static int activity(lua_State *L) {
  vk_progress_activity(luaL_optstring(L, 1, NULL));
  return 0;
}

static int shows_progress(lua_State *L) {
  lua_pushboolean(L, vk_progress_shows());
  return 1;
}

void vk_bind_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"terminal_size", terminal_size},
      {"terminal_ask", terminal_ask},
      {"activity", activity},
      {"shows_progress", shows_progress},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
