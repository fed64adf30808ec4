#include "base/progress.h"

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const double PATIENCE = 0.3, ACTIVITY_PATIENCE = 0.8, REDRAW = 0.1; // seconds

// There is one line, which the thread that watches an activity draws on too.
static struct {
  pthread_mutex_t lock;
  pthread_cond_t has_activity;
  bool is_drawn, is_watched;
  const vk_progress *bar; // the one that has the line
  double bar_started;
  vk_progress activity; // its label is empty while there is none
} line = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_activity = PTHREAD_COND_INITIALIZER};

double vk_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool vk_progress_shows(void) {
  return !vk_is_quiet() && isatty(STDERR_FILENO);
}

// A line that wrapped could not be erased. A job in the background leaves the terminal alone.
static void draw(const char *text) {
  struct winsize window = {0};
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (foreground > 0 && foreground != getpgrp())
    return;
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : 80) - 1, text);
  line.is_drawn = true;
}

static void erase(void) {
  if (line.is_drawn)
    fputs("\r\033[K", stderr);
  line.is_drawn = false;
}

void vk_progress_erase(void) {
  pthread_mutex_lock(&line.lock);
  erase();
  pthread_mutex_unlock(&line.lock);
}

vk_progress vk_progress_start(const char *label, long long total) {
  vk_progress progress = {.total = total, .started = vk_seconds()};
  snprintf(progress.label, sizeof progress.label, "%s", label);
  return progress;
}

static void draw_bar(const vk_progress *progress, long long done, double elapsed) {
  static const char full[] = "========================";
  int width = (int)sizeof full - 1;
  double share = (double)done / (double)progress->total, left = elapsed / share - elapsed;
  char text[200];
  snprintf(text, sizeof text, "%s [%-*.*s] %lld/%lld, %.0f %s left", progress->label, width,
           (int)(share * width), full, done, progress->total, left < 120 ? left : left / 60,
           left < 120 ? "s" : "min");
  draw(text);
}

// Of bars that lie within one another, the outermost tells the most.
void vk_progress_update(vk_progress *progress, long long done) {
  double now = vk_seconds(), elapsed = now - progress->started;
  if (elapsed < PATIENCE || now - progress->drawn < REDRAW || done < 1 || done > progress->total ||
      !vk_progress_shows())
    return;
  pthread_mutex_lock(&line.lock);
  progress->drawn = now;
  if (!line.bar || progress->started <= line.bar_started) {
    line.bar = progress;
    line.bar_started = progress->started;
    draw_bar(progress, done, elapsed);
  }
  pthread_mutex_unlock(&line.lock);
}

void vk_progress_finish(vk_progress *progress) {
  pthread_mutex_lock(&line.lock);
  if (line.bar == progress) {
    line.bar = NULL;
    erase();
  }
  pthread_mutex_unlock(&line.lock);
}

// The thread that does the work may sit in one kernel or one compile for seconds.
static void *watch_activities(void *unused) {
  for (;;) {
    pthread_mutex_lock(&line.lock);
    while (!line.activity.label[0])
      pthread_cond_wait(&line.has_activity, &line.lock);
    double elapsed = vk_seconds() - line.activity.started;
    if (!line.bar && elapsed > ACTIVITY_PATIENCE) {
      char text[100];
      snprintf(text, sizeof text, "%s %c %.0f s", line.activity.label,
               "|/-\\"[(long long)(elapsed / REDRAW) % 4], elapsed);
      draw(text);
    }
    pthread_mutex_unlock(&line.lock);
    usleep((useconds_t)(1e6 * REDRAW));
  }
  return NULL;
}

// It takes no signals, so that Ctrl-C still reaches the thread that waits.
static bool start_watching(void) {
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool ok = pthread_create(&thread, NULL, watch_activities, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return ok && pthread_detach(thread) == 0;
}

void vk_progress_activity(const char *label) {
  pthread_mutex_lock(&line.lock);
  line.activity = vk_progress_start(label ? label : "", 0);
  if (label) {
    line.is_watched = line.is_watched || start_watching();
    pthread_cond_signal(&line.has_activity);
  } else if (!line.bar) {
    erase();
  }
  pthread_mutex_unlock(&line.lock);
}
