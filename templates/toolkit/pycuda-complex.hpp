// For kernels that were written for PyCUDA.
#pragma once

#include "vk_complex.h"

namespace pycuda {
VK_USING_COMPLEX
}
