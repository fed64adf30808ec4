#include "io/xml.h"

#include "base/interrupt.h"
#include "io/transfer.h"

bool vk_xml_feed(XML_Parser parser, vk_span text, bool is_last, vk_error *error) {
  do {
    size_t size = vk_least(text.size, VK_PIECE);
    if (XML_Parse(parser, text.start, (int)size, is_last && size == text.size) != XML_STATUS_OK) {
      enum XML_Error code = XML_GetErrorCode(parser);
      return code != XML_ERROR_ABORTED && vk_fail(error, "%s", XML_ErrorString(code));
    }
    text.start += size, text.size -= size;
  } while (text.size > 0 && vk_keep_going(error));
  return text.size == 0;
}
