// A pointer to half takes u16, which holds its bits.
#pragma once

#ifdef __CUDACC_RTC__
#include_next <cuda_fp16.h>
#else
#include "vk_short_float.h"
typedef vk_short_float<10> __half, half;
typedef vk_short_pair<__half> __half2, half2;
VK_SHORT_CONVERSIONS(__half, __half2, half)
#endif

VK_ELEMENT(__half, vk_kind_half, vk_element<uint16_t>::dtype, 1)
VK_ELEMENT(__half2, vk_kind_half, vk_element<uint16_t>::dtype, 2)
