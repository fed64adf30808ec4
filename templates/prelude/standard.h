// The parts of stdint.h, limits.h, float.h and math.h that kernels use. No device has the real
// ones.
#pragma once

typedef unsigned char uint8_t;
typedef signed char int8_t;
typedef unsigned short uint16_t;
typedef short int16_t;
typedef unsigned int uint32_t;
typedef int int32_t;
typedef unsigned long long uint64_t; // not long: CUDA's atomics and shuffles take long long
typedef long long int64_t;
#if defined(__CUDACC_RTC__) && VK_NEEDS_TOOLKIT // as libcu++ will declare them again
typedef uint64_t uintptr_t;
typedef int64_t intptr_t;
#else
typedef unsigned long uintptr_t;
typedef long intptr_t;
#endif
typedef unsigned int uint; // these two reach nvcc's kernels from sys/types.h
typedef unsigned short ushort;

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295u
#define INT64_MIN (-9223372036854775807ll - 1)
#define INT64_MAX 9223372036854775807ll
#define UINT64_MAX 18446744073709551615ull
#define UCHAR_MAX UINT8_MAX
#define SHRT_MIN INT16_MIN
#define SHRT_MAX INT16_MAX
#define USHRT_MAX UINT16_MAX
#define INT_MIN INT32_MIN
#define INT_MAX INT32_MAX
#define UINT_MAX UINT32_MAX
#define LLONG_MIN INT64_MIN
#define LLONG_MAX INT64_MAX
#define ULLONG_MAX UINT64_MAX

#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#ifdef __CUDACC_RTC__ // NVRTC lacks the builtins, and g++ does not take the quotients as constants
#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)
#else
#define INFINITY (__builtin_huge_valf())
#define NAN (__builtin_nanf(""))
#endif
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880

#ifndef NULL
#define NULL nullptr
#endif
#ifndef VK_ONE_THREAD
#define VK_ONE_THREAD 0
#endif
#ifndef VK_EMULATE
#define VK_EMULATE 0
#endif
