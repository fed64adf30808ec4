#include "device/compiler.h"

#include "device/cpu/cxx.h"
#include "device/cuda/nvrtc_compiler.h"

#include <stdio.h>
#include <stdlib.h>

vk_target_name vk_target_format(vk_target target) {
  vk_target_name name;
  if (target.kind == VK_CUDA)
    snprintf(name.text, sizeof name.text, "sm_%d", target.arch);
  else
    snprintf(name.text, sizeof name.text, "%s", target.kind == VK_CPU ? "cpu" : "emulate");
  return name;
}

bool vk_target_parse(const char *name, vk_target *target, vk_error *error) {
  if (!strcmp(name, "cpu") || !strcmp(name, "emulate")) {
    *target = (vk_target){.kind = name[0] == 'c' ? VK_CPU : VK_EMULATE};
    return true;
  }
  char *end = NULL;
  long arch = strncmp(name, "sm_", 3) == 0 ? strtol(name + 3, &end, 10) : 0;
  if (arch < 10 || arch > 999 || *end != '\0')
    return vk_fail(error, "'%s' is not an architecture; write it as sm_90, cpu or emulate", name);
  *target = (vk_target){VK_CUDA, (int)arch};
  return true;
}

void vk_image_free(vk_image *image) {
  vk_text_free(&image->binary);
  vk_text_free(&image->ptx);
  vk_text_free(&image->instance);
  vk_text_free(&image->compiler);
}

const char *vk_find_option(const vk_compile_options *options, const char *name) {
  const char *value = NULL;
  for (const char *option = options->more; *option; option += strlen(option) + 1) {
    const char *start = option + strspn(option, "-"), *end = strchrnul(start, '=');
    if (vk_span_is((vk_span){start, (size_t)(end - start)}, name))
      value = end + (*end == '=');
  }
  return value;
}

bool vk_may_fuse(const vk_compile_options *options) {
  const char *fmad = vk_find_option(options, "fmad");
  return fmad ? !strcmp(fmad, "true") : options->fmad || vk_find_option(options, "use_fast_math");
}

bool vk_wants_cxx20(const vk_compile_options *options) {
  const char *standard = vk_find_option(options, "std");
  return standard && !strcmp(standard, "c++20");
}

vk_hash vk_compiler_identity(vk_target target, const vk_compile_options *options) {
  vk_hash hash =
      target.kind == VK_CUDA ? vk_nvrtc_identity(options) : vk_cxx_identity(target, options);
  return vk_hash_string(hash, vk_target_format(target).text);
}

bool vk_compiler_available(vk_target target, vk_error *error) {
  return target.kind == VK_CUDA ? vk_nvrtc_available(target.arch, error) : vk_cxx_available(error);
}

bool vk_compile(vk_target target, const vk_compile_options *options, const vk_program *program,
                vk_image *image, vk_error *error) {
  *image = (vk_image){0};
  bool ok = vk_compiler_available(target, error) &&
            (target.kind == VK_CUDA ? vk_nvrtc_compile(target.arch, options, program, image, error)
                                    : vk_cxx_compile(target, options, program, image, error)) &&
            vk_text_check(&image->binary, error) && vk_text_check(&image->ptx, error) &&
            vk_text_check(&image->instance, error);
  if (!ok)
    vk_image_free(image);
  return ok;
}
