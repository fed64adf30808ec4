// Line editing, on libedit. What a line means is decided in the Lua module voxkiln.repl.
#include "cli/repl.h"

#include "base/interrupt.h"
#include "cli/process.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000 };

typedef struct {
  vk_session *session;
  vk_text pending; // the lines of a statement that is not yet complete
  bool failed;
  int watched; // a file that Lua attends to between keys, or -1
} repl;

// Only the editor follows the user's locale. Lua keeps the process's own, in which a file's name
// and its text mean the same everywhere.
static bool ask(repl *r, const char *function, const char *argument, vk_text *answer) {
  locale_t editors = uselocale(LC_GLOBAL_LOCALE);
  bool ok = vk_session_call(r->session, "voxkiln.front.repl", function, argument, answer);
  uselocale(editors);
  return ok;
}

static int ask_for_watched(repl *r, const char *function) {
  vk_text answer = {0};
  int file = ask(r, function, "", &answer) ? (int)strtol(vk_text_string(&answer), NULL, 10) : -1;
  vk_text_free(&answer);
  return file;
}

// Runs the statement once its lines are all there.
static void take_line(repl *r, const char *line) {
  vk_text outcome = {0};
  vk_text_puts(&r->pending, line);
  bool ok = ask(r, "evaluate", vk_text_string(&r->pending), &outcome);
  r->failed |= !ok || !strcmp(vk_text_string(&outcome), "failed");
  if (strcmp(vk_text_string(&outcome), "incomplete") != 0)
    vk_text_free(&r->pending);
  vk_text_free(&outcome);
}

static repl *repl_of(EditLine *editor) {
  void *r;
  el_get(editor, EL_CLIENTDATA, &r);
  return r;
}

static char *prompt(EditLine *editor) {
  return repl_of(editor)->pending.size > 0 ? ">> " : "> ";
}

static void show_in_columns(const char *lines) {
  struct winsize window = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  int width = 0;
  for (const char *at = lines; *at; at += strcspn(at, "\n") + 1)
    width = (int)strcspn(at, "\n") > width ? (int)strcspn(at, "\n") : width;
  int columns = (window.ws_col ? window.ws_col : 80) / (width + 2), shown = 0;
  for (const char *at = lines; *at; at += strcspn(at, "\n") + 1)
    printf("%s%-*.*s", columns < 2 || shown++ % columns == 0 ? "\n" : "  ", width,
           (int)strcspn(at, "\n"), at);
  putchar('\n');
}

// The answer's first line is the text to insert. The candidates follow, a line each.
static unsigned char complete(EditLine *editor, int key) {
  repl *r = repl_of(editor);
  const LineInfo *line = el_line(editor);
  vk_text typed = {0}, answer = {0};
  vk_text_add(&typed, r->pending.data, r->pending.size);
  vk_text_add(&typed, line->buffer, (size_t)(line->cursor - line->buffer));
  unsigned char status = CC_ERROR;
  char *candidates;
  if (ask(r, "complete", vk_text_string(&typed), &answer) && answer.size > 0 &&
      (candidates = strchr(answer.data, '\n'))) {
    *candidates++ = '\0';
    if (answer.data[0]) {
      el_insertstr(editor, answer.data);
      status = CC_REFRESH;
    } else if (*candidates) {
      show_in_columns(candidates);
      status = CC_REDISPLAY;
    }
  }
  vk_text_free(&typed);
  vk_text_free(&answer);
  return status;
}

static int read_key_attending(EditLine *editor, wchar_t *key) {
  repl *r = repl_of(editor);
  struct pollfd files[] = {{STDIN_FILENO, POLLIN}, {r->watched, POLLIN}};
  while (!files[0].revents && !vk_is_interrupted())
    if (poll(files, 2, -1) > 0 && !files[0].revents)
      files[1].fd = r->watched = ask_for_watched(r, "attend");
  if (vk_is_interrupted())
    return -1;
  el_set(editor, EL_GETCFN, EL_BUILTIN_GETCFN);
  int count = el_wgetc(editor, key);
  el_set(editor, EL_GETCFN, read_key_attending);
  return count;
}

static const char *read_line(repl *r, EditLine *editor) {
  r->watched = ask_for_watched(r, "watched");
  el_set(editor, EL_GETCFN, r->watched >= 0 ? read_key_attending : EL_BUILTIN_GETCFN);
  int size;
  return el_gets(editor, &size);
}

static EditLine *open_editor(repl *r, History *past) {
  EditLine *editor = el_init("voxkiln", stdin, stdout, stderr);
  if (!editor)
    return NULL;
  el_set(editor, EL_CLIENTDATA, r);
  el_set(editor, EL_PROMPT, prompt);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, past);
  el_set(editor, EL_ADDFN, "complete", "Complete a name", complete);
  el_set(editor, EL_BIND, "^I", "complete", NULL);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
  el_set(editor, EL_BIND, "\\e[1;5C", "em-next-word", NULL);
  el_set(editor, EL_BIND, "\\e[1;5D", "ed-prev-word", NULL);
  el_source(editor, NULL);
  return editor;
}

static void remember(History *past, const char *file, const char *line) {
  HistEvent event;
  char *entry = strndup(line, strcspn(line, "\n"));
  if (entry && entry[strspn(entry, " \t")]) {
    history(past, &event, H_ENTER, entry);
    history(past, &event, H_SAVE, file); // now, so that a crash loses nothing
  }
  free(entry);
}

static void edit_lines(repl *r, EditLine *editor, History *past, const char *file) {
  while (!vk_process_is_stopped()) {
    const char *line = read_line(r, editor);
    if (line) {
      vk_process_forgive(); // a Ctrl-C just before the prompt was not meant for this line
      remember(past, file, line);
      take_line(r, line);
      vk_process_forgive();
      continue;
    }
    putchar('\n');
    if (!vk_is_interrupted())
      return;
    vk_process_forgive(); // Ctrl-C at the prompt drops what was typed
    vk_text_free(&r->pending);
  }
}

static int converse(repl *r) {
  vk_text file = {0};
  HistEvent event;
  locale_t users = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
  uselocale(users);
  History *past = history_init();
  EditLine *editor = past ? open_editor(r, past) : NULL;
  bool ok = editor && ask(r, "greet", "", NULL) && ask(r, "history_file", "", &file);
  if (ok) {
    history(past, &event, H_SETSIZE, HISTORY_LINES);
    history(past, &event, H_SETUNIQUE, 1);
    history(past, &event, H_LOAD, vk_text_string(&file));
    edit_lines(r, editor, past, vk_text_string(&file));
  }
  if (editor)
    el_end(editor);
  if (past)
    history_end(past);
  uselocale(LC_GLOBAL_LOCALE);
  if (users)
    freelocale(users);
  vk_text_free(&file);
  return !ok;
}

// Piped input gets no prompts, and its status says whether every statement worked. Ctrl-C
// ends it.
static int read_pipe(repl *r) {
  char *line = NULL;
  size_t room = 0;
  while (!vk_is_interrupted() && getline(&line, &room, stdin) >= 0)
    take_line(r, line);
  free(line);
  if (r->pending.size > 0 && !vk_is_interrupted())
    fputs("voxkiln: the input ends in the middle of a statement\n", stderr);
  return r->failed || r->pending.size > 0;
}

int vk_repl(vk_session *session) {
  repl r = {.session = session};
  int status = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? converse(&r) : read_pipe(&r);
  vk_text_free(&r.pending);
  vk_set_interrupted(false); // what was recorded is still saved
  return vk_session_call(session, "voxkiln.front.cli", "finish", "", NULL) ? status : 1;
}
