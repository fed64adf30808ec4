#pragma once

#include "../cooperative_groups.h"
#ifdef __CUDACC_RTC__
#include_next <cooperative_groups/reduce.h>
#endif
