// PNG. Samples are taken as stored: no gamma, no palette, no scaling.
#pragma once

#include "base/file.h"
#include "io/loader.h"

// Messages leave the file's name to the caller.
bool vk_png_queue(vk_loader *loader, const char *path, size_t channel, vk_error *error);

// The array is u8 or u16, with one element a pixel for grey or three for RGB.
bool vk_png_save(vk_output *output, const vk_array *array, uint32_t width, uint32_t height,
                 vk_error *error);
