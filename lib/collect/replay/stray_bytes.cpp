#include "collect/replay/stray_bytes.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <string_view>

#include "base/bytes/byte_reader.h"
#include "base/text.h"
#include "collect/replay/data_description.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxQuotedBytes = 60;

/// ASCII or UTF-8, including the control characters of terminal output.
bool is_text_byte(std::uint8_t byte) {
  return (byte >= ' ' && byte != 0x7f && byte < 0xf8) || (byte >= '\a' && byte <= '\r') || byte == '\x1b';
}

bool may_start_samples(ByteView bytes) {
  const auto header = ByteReader(bytes).read<perf_event_header>("record header");
  if (header.size <= sizeof header) return false;
  return header.type == kCompressedRecord || header.type == kCompressed2Record ||
         (header.type == PERF_RECORD_SAMPLE && header.size % sizeof(std::uint64_t) == 0);
}

}  // namespace

Result<> StrayBytes::skip_text_before_header(DataInput& input) {
  constexpr std::string_view kPipeHeader{"PERFILE2\x10\0\0\0\0\0\0\0", 16};
  ASSIGN_OR_RETURN(ByteView bytes, input.peek(kPipeHeader.size()));
  if (as_text(bytes) == kPipeHeader) return {};
  ASSIGN_OR_RETURN(bytes, input.peek(DataInput::kMaxPeeked));
  const std::size_t header = as_text(bytes).find(kPipeHeader);
  if (header != std::string_view::npos && std::ranges::all_of(bytes.first(header), is_text_byte)) {
    skip(input, bytes.first(header));
  }
  return {};
}

Result<> StrayBytes::skip_text(DataInput& input) {
  while (true) {
    ASSIGN_OR_RETURN(const ByteView bytes, input.peek(2));
    // The first byte of a record can look like text, but the second is zero.
    if (bytes.empty() || !is_text_byte(bytes.front()) || bytes.back() == 0) return {};
    skip(input, bytes.first(1));
  }
}

Result<bool> StrayBytes::skip_tail(DataInput& input) {
  while (true) {
    ASSIGN_OR_RETURN(const ByteView bytes, input.peek(DataInput::kMaxPeeked));
    if (bytes.size() < sizeof(perf_event_header)) {
      skip(input, bytes);
      return true;
    }
    const std::size_t starts = bytes.size() - sizeof(perf_event_header) + 1;
    for (std::size_t start = 0; start < starts; ++start) {
      if (may_start_samples(bytes.subspan(start))) return false;
    }
    skip(input, bytes.first(starts));
  }
}

void StrayBytes::skip(DataInput& input, ByteView peeked) {
  if (size_ == 0) first_offset_ = input.position();
  if (input.position() == first_offset_ + start_.size()) {
    start_ += as_text(peeked).substr(0, kMaxQuotedBytes - start_.size());
  }
  size_ += peeked.size();
  input.discard(peeked.size());
}

std::string StrayBytes::description() const {
  if (size_ == 0) return "";
  std::string text = fmt::format("holds {} bytes that are not records, the first at offset {}", size_, first_offset_);
  if (!std::ranges::all_of(as_bytes(start_), is_text_byte)) return text;
  return fmt::format("{} (\"{}\")", text, printable(std::string_view(start_).substr(0, start_.find('\n', 1))));
}

}  // namespace cfgprof
