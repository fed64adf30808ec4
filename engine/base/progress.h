// The wall clock, and a progress bar on standard error. The bar shows only on a terminal, and only
// once the work has lasted long enough for someone to wonder.
#pragma once

#include <stdbool.h>

double vk_seconds(void);

typedef struct {
  char label[48];
  long long total;
  double started, drawn; // drawn is 0 until the bar first shows
} vk_progress;

vk_progress vk_progress_start(const char *label, long long total);
void vk_progress_update(vk_progress *progress, long long done);
void vk_progress_finish(vk_progress *progress); // erases the bar
