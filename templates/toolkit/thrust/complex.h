// The Toolkit's own needs the host's headers, which NVRTC does not have.
#pragma once

#include "../vk_complex.h"

namespace thrust {
VK_USING_COMPLEX
}
