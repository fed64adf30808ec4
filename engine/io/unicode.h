// Text that Windows saved as "Unicode".
#pragma once

#include "base/text.h"

bool vk_is_utf16(vk_span bytes); // by its byte order mark

// Adds it to `utf8`, without the mark.
bool vk_utf16_decode(vk_span bytes, vk_text *utf8, vk_error *error);
