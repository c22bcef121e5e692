#include "web/shared/packed_json.h"

#include <nettle/base64.h>
#include <zlib.h>

#include <vector>

#include "base/bytes/bytes.h"

namespace cfgprof {

std::string packed_for_page(std::string_view json) {
  std::vector<std::uint8_t> deflated(compressBound(json.size()));
  uLongf size = deflated.size();
  // With that much room, zlib fails only if memory runs out.
  if (::compress(deflated.data(), &size, as_bytes(json).data(), json.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string text(BASE64_ENCODE_RAW_LENGTH(size), '\0');
  base64_encode_raw(text.data(), size, deflated.data());
  return text;
}

}  // namespace cfgprof
