#include "base/progress.h"

#include "base/error.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double PATIENCE = 0.3, REDRAW = 0.1; // seconds

double vk_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

vk_progress vk_progress_start(const char *label, long long total) {
  vk_progress progress = {.total = total, .started = vk_seconds()};
  snprintf(progress.label, sizeof progress.label, "%s", label);
  return progress;
}

void vk_progress_update(vk_progress *progress, long long done) {
  static const char full[] = "========================";
  double now = vk_seconds(), elapsed = now - progress->started;
  if (elapsed < PATIENCE || now - progress->drawn < REDRAW || done < 1 || done > progress->total ||
      vk_is_quiet() || !isatty(STDERR_FILENO))
    return;
  progress->drawn = now;
  int width = (int)sizeof full - 1;
  double share = (double)done / (double)progress->total;
  fprintf(stderr, "\r%s [%-*.*s] %lld/%lld, %.0f s left\033[K", progress->label, width,
          (int)(share * width), full, done, progress->total, elapsed / share - elapsed);
}

void vk_progress_finish(vk_progress *progress) {
  if (progress->drawn > 0)
    fputs("\r\033[K", stderr);
  progress->drawn = 0;
}
