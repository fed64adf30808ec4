#pragma once

#ifdef __CUDACC_RTC__
#include_next <cuComplex.h>
#else
#include "vk_complex.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define VK_CU_OPERATOR(Z, name, op)                                                                \
  inline Z name(Z a, Z b) {                                                                        \
    return vk_to_cu(vk_from_cu(a) op vk_from_cu(b));                                               \
  }
#define VK_CU_COMPLEX(Z, Real, f)                                                                  \
  inline vk_complex::complex<Real> vk_from_cu(Z z) {                                               \
    return {z.x, z.y};                                                                             \
  }                                                                                                \
  inline Z vk_to_cu(vk_complex::complex<Real> z) {                                                 \
    return {z.real(), z.imag()};                                                                   \
  }                                                                                                \
  VK_FUNCTION(Z, make_##Z, (Real re, Real im), (Z{re, im}))                                        \
  VK_FUNCTION(Real, cuCreal##f, (Z z), z.x)                                                        \
  VK_FUNCTION(Real, cuCimag##f, (Z z), z.y)                                                        \
  VK_FUNCTION(Real, cuCabs##f, (Z z), hypot(z.x, z.y))                                             \
  VK_FUNCTION(Z, cuConj##f, (Z z), (Z{z.x, -z.y}))                                                 \
  VK_CU_OPERATOR(Z, cuCadd##f, +)                                                                  \
  VK_CU_OPERATOR(Z, cuCsub##f, -)                                                                  \
  VK_CU_OPERATOR(Z, cuCmul##f, *)                                                                  \
  VK_CU_OPERATOR(Z, cuCdiv##f, /)                                                                  \
  VK_FUNCTION(Z, cuCfma##f, (Z a, Z b, Z c), cuCadd##f(cuCmul##f(a, b), c))

VK_CU_COMPLEX(cuFloatComplex, float, f)
VK_CU_COMPLEX(cuDoubleComplex, double, )
VK_FUNCTION(cuComplex, make_cuComplex, (float re, float im), make_float2(re, im))
VK_FUNCTION(double2, cuComplexFloatToDouble, (float2 z), make_double2(z.x, z.y))
VK_FUNCTION(float2, cuComplexDoubleToFloat, (double2 z), make_float2(z.x, z.y))
#endif
