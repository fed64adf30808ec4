// GDCM meets some files with a failed assertion or a stray pointer. So it runs in child processes,
// where that costs the file and nothing else. Many threads may ask at once; each gets a child,
// which is kept for the next question.
#pragma once

#include "base/error.h"
#include "protocol.h"

// Returns the answer's bytes, which the caller frees, or NULL. Messages leave out the path.
char *vk_dicom_ask(vk_dicom_wanted wanted, const char *path, vk_dicom_answer *answer,
                   vk_error *error);

void vk_dicom_end_children(void); // those that are idle
