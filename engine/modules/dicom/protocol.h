// What the module asks of the program voxkiln-gdcm, over a socket that is the program's standard
// input. The program first sends one byte to say that it runs. Then each question gets an answer,
// which is followed by its bytes.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
  // The public elements before the pixels, as pairs of a name and a value, each after its length
  // in four bytes. A name is a tag, such as 00280010, or in a sequence like 52009230/1/00209113/...
  // The name "floats", with no value, says that the pixels are.
  VK_DICOM_ELEMENTS,
  VK_DICOM_PIXELS, // all frames, decoded
} vk_dicom_wanted;

typedef struct {
  vk_dicom_wanted wanted;
  char path[PATH_MAX]; // absolute
} vk_dicom_question;

typedef struct {
  size_t width, height, frames, samples, sample_size;
  bool is_planar; // each frame has one sample of all its pixels, then the next
  size_t surplus; // stored bytes after the last frame
} vk_dicom_layout;

typedef struct {
  bool is_problem; // the bytes are a message, which leaves out the path
  vk_dicom_layout layout;
  size_t size;
} vk_dicom_answer;
