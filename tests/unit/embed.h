// Checks for the tests of voxkiln.h.
#pragma once

#include "unit.h"

#include "embed/voxkiln.h"

#define WORKS(call) ck_assert_msg(call, "%s", voxkiln_error())
#define REFUSES(call, phrase)                                                                      \
  do {                                                                                             \
    ck_assert_msg(!(call), "no failure with '%s'", phrase);                                        \
    CONTAINS(voxkiln_error(), phrase);                                                             \
  } while (0)
