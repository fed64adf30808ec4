// NVRTC, loaded on first use. See device/compiler.h.
#pragma once

#include "device/compiler.h"

vk_hash vk_nvrtc_identity(vk_compile_options options);
bool vk_nvrtc_available(int arch, vk_error *error);
bool vk_nvrtc_compile(int arch, vk_compile_options options, const vk_text *source,
                      const char *instance, vk_image *image, vk_error *error);
