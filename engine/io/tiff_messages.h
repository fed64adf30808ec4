// libtiff prints its complaints, unless they are caught. Private to the TIFF reader and writer.
#pragma once

#include <stdbool.h>
#include <tiffio.h>

// TIFFFdOpen, for a file whose complaints are caught. It starts with vk_tiff_listen.
TIFF *vk_tiff_open_heard(int fd, const char *mode);

void vk_tiff_listen(void);           // forgets this thread's earlier complaints
const char *vk_tiff_complaint(void); // the first since then, or "unknown cause"
int vk_tiff_errno(void);             // as it was at that complaint
bool vk_tiff_lost_tag(void);         // whether a tag's value lay beyond the end of the file
