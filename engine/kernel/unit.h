// What a compiler gets: the prelude, the filled template and its headers. After each kernel and
// each variable stands a stub, and in each struct a member, through which the engine learns their
// types.
#pragma once

#include "kernel/variant.h"

typedef enum { VK_KERNEL, VK_CONSTANT, VK_VARIABLE } vk_declared_kind;

// A kernel, a __constant__ or a __device__ variable. Its stub has the number of its index plus 1.
// The compiler may never see it, if it lies in a branch of an #if.
typedef struct {
  vk_declared_kind kind;
  char *name;       // with its namespaces
  char *parameters; // a kernel's, between the parentheses
  bool has_stub;    // C++ templates and overloads get none
  bool is_overloaded;
} vk_declared;

// How much a unit adds to the user's code. The scanner is no C++ compiler, and headers may take
// __CUDACC__ to promise inline PTX, so what does not compile one way is tried in the next.
typedef enum {
  VK_FULL,
  VK_PLAIN,       // stubs only for kernels and __constant__ variables outside namespaces
  VK_AS_HOST_CXX, // and without __CUDACC__
} vk_manner;

typedef struct {
  vk_program program;
  vk_declared *declared;
  int count;
  bool has_extras, asks_for_cudacc; // whether the second and the third manner change anything
} vk_unit;

typedef struct {
  const vk_source *prelude;
  const vk_variant *variant;
  vk_filling filling;
  const char *instance; // or empty; its stub has the number 0
  bool for_cpu;
  vk_manner manner;
} vk_unit_request;

bool vk_unit_build(vk_unit *unit, vk_unit_request request, vk_error *error);
void vk_unit_free(vk_unit *unit);
void vk_declared_free(vk_declared *declared, int count);
