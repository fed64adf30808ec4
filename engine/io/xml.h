// Text of any length into expat.
#pragma once

#include "base/text.h"

#include <expat.h>

// It stops at Ctrl-C. If a handler has stopped the parser, `error` is left as that set it.
bool vk_xml_feed(XML_Parser parser, vk_span text, bool is_last, vk_error *error);
