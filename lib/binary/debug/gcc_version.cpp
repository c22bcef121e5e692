#include "binary/debug/gcc_version.h"

#include <algorithm>
#include <charconv>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

/// Reads the number that follows the first `mark` in `text`.
std::optional<unsigned> number_following(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  unsigned number = 0;
  const auto read = std::from_chars(text.data() + at + mark.size(), text.data() + text.size(), number);
  return read.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<unsigned> newest_gcc_named_in(const ElfImage& image) {
  const Section* section = image.section_named(".comment");
  std::optional<unsigned> newest;
  for (ByteReader reader(section != nullptr ? section->bytes : ByteView()); reader.ok() && reader.remaining() > 0;) {
    // As in "GCC: (GNU) 14.2.1 20240912 (Red Hat 14.2.1-3)".
    const std::string_view comment = reader.c_string("comment");
    if (comment.starts_with("GCC: (")) newest = std::max(newest, number_following(comment, ") "));
  }
  return newest;
}

}  // namespace cfgprof
