// For kernels that were written for CuPy.
#pragma once

#include "../thrust/complex.h"

VK_USING_COMPLEX
