// NVRTC, loaded on first use. See device/compiler.h.
#pragma once

#include "device/compiler.h"

vk_hash vk_nvrtc_identity(const vk_compile_options *options);
bool vk_nvrtc_available(int arch, vk_error *error);
bool vk_nvrtc_compile(int arch, const vk_compile_options *options, const vk_program *request,
                      vk_image *image, vk_error *error);

// The library that compiles for `arch`, and the folders of its headers.
bool vk_nvrtc_describe(int arch, vk_text *library, vk_text *folders, vk_error *error);
bool vk_nvrtc_is_installed(void); // whether any library has loaded, of use or not
