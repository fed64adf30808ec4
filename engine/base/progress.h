// The wall clock, and a progress bar on standard error. The bar shows only on a terminal, and only
// once the work has lasted long enough for someone to wonder.
#pragma once

#include <stdbool.h>

double vk_seconds(void);

typedef struct {
  char label[48];
  long long total;
  double started, drawn;
} vk_progress;

vk_progress vk_progress_start(const char *label, long long total);
void vk_progress_update(vk_progress *progress, long long done);
void vk_progress_finish(vk_progress *progress); // erases the bar

// Work whose end cannot be foreseen shows its name and its seconds, while no bar does. NULL ends
// it.
void vk_progress_activity(const char *label);

bool vk_progress_shows(void); // whether there is anyone to see it
void vk_progress_erase(void); // makes way for a message
