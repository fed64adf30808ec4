// Base64 within a file, as a file of its own. It has no line breaks, so a read can start anywhere.
#pragma once

#include <stdio.h>

// It starts at `offset`, and ends with its padding or at any other character. It has no fileno.
// NULL leaves the reason in errno.
FILE *vk_base64_open(const char *path, size_t offset);
