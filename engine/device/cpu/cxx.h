// The system's C++ compiler: $VOXKILN_CXX, or else c++. See device/compiler.h.
#pragma once

#include "device/compiler.h"

vk_hash vk_cxx_identity(vk_target target, const vk_compile_options *options);
bool vk_cxx_available(vk_error *error);
bool vk_cxx_compile(vk_target target, const vk_compile_options *options, const vk_program *program,
                    vk_image *image, vk_error *error);
