// What <cmath>, <cstdint> and their like put in std, which nvcc's kernels have without asking.
#pragma once

// Apart, so that a template's own definitions in std come first.
namespace vk_std {

#define VK_USING_BOTH(name) using ::name, ::name##f;
VK_UNARY_MATH(VK_USING_BOTH)
VK_BINARY_MATH(VK_USING_BOTH)
using ::fmin, ::fminf, ::fmax, ::fmaxf, ::fma, ::fmaf, ::ldexp, ::ldexpf, ::frexp, ::frexpf;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::uintptr_t, ::size_t, ::ptrdiff_t;
using ::isnan, ::isinf, ::isfinite, ::signbit, ::printf, ::memcpy, ::memset;
using ::modf, ::modff, ::lrint, ::lround, ::llrint, ::llround, ::abs, ::llabs;
using nullptr_t = decltype(nullptr);

} // namespace vk_std

namespace std {
using namespace vk_std;
}
