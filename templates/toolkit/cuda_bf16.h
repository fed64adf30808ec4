// A pointer to bfloat16 takes u16, which holds its bits.
#pragma once

#ifdef __CUDACC_RTC__
#include_next <cuda_bf16.h>
#else
#include "vk_short_float.h"
typedef vk_short_float<7> __nv_bfloat16, nv_bfloat16;
typedef vk_short_pair<__nv_bfloat16> __nv_bfloat162, nv_bfloat162;
VK_SHORT_CONVERSIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
#endif

VK_ELEMENT(__nv_bfloat16, vk_kind_bfloat, vk_element<uint16_t>::dtype, 1)
VK_ELEMENT(__nv_bfloat162, vk_kind_bfloat, vk_element<uint16_t>::dtype, 2)
