// What we need of GDCM. A file that cannot be read throws a problem, or whatever GDCM does.
#pragma once

#include "../protocol.h"

#include <string>

struct problem {
  std::string message;
};

inline const problem DAMAGED{"it is cut short or damaged, or in a form that GDCM does not know"};

std::string read_elements(const char *path);
std::string read_pixels(const char *path, vk_dicom_layout &layout);
