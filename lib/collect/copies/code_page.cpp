#include "collect/copies/code_page.h"

#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <cstring>

namespace cfgprof {
namespace {

constexpr std::size_t kNeedleBytes = 24;
constexpr std::size_t kMinValuesInNeedle = 12;
constexpr std::uint64_t kStepBytes = 16 * CodePage::kBytes;
constexpr std::size_t kMaxCopiedRanges = 1024;

/// Fewer bytes come back at the end of a file, or of readable memory.
Bytes read_up_to(const FileDescriptor& file, std::uint64_t position, std::size_t size) {
  Bytes bytes(size);
  bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), size, static_cast<off_t>(position)), 0));
  return bytes;
}

/// The page without the runs of one byte at its two ends. Empty if it is a single run.
ByteView without_filler(ByteView page) {
  const auto first = std::ranges::find_if(page, [&](std::uint8_t byte) { return byte != page.front(); });
  auto last = page.end();
  while (last > first && *(last - 1) == page.back()) --last;
  return {first, last};
}

/// The file's bytes that some memory would hold, if it were a copy.
class OriginalBytes {
 public:
  /// `address` is where `offset` would be.
  OriginalBytes(const FileDescriptor& file, RuntimeAddress address, FileOffset offset,
                AddressRange<RuntimeAddress> memory)
      : start_(memory.start), offset_(offset + (memory.start - address)) {
    if (static_cast<std::int64_t>(offset_) < 0) {  // the memory begins before the file does
      start_ = RuntimeAddress{raw(start_) - raw(offset_)};
      offset_ = {};
    }
    if (start_ < memory.end) bytes_ = read_up_to(file, raw(offset_), memory.end - start_);
  }

  /// The part of a page that is a copy.
  [[nodiscard]] std::optional<CopiedRange> match(RuntimeAddress start, ByteView page) const {
    if (holds(start, page)) return range_of(start, page.size());
    const ByteView content = without_filler(page);
    std::size_t first = content.data() - page.data();
    std::size_t end = first + content.size();
    if (content.empty() || !holds(start + first, content)) return std::nullopt;
    // What looked like filler may be the first or last bytes of the copy.
    while (first > 0 && holds(start + (first - 1), page.subspan(first - 1, 1))) --first;
    while (end < page.size() && holds(start + end, page.subspan(end, 1))) ++end;
    return range_of(start + first, end - first);
  }

 private:
  [[nodiscard]] bool holds(RuntimeAddress address, ByteView bytes) const {
    return address >= start_ && address - start_ + bytes.size() <= bytes_.size() &&
           std::memcmp(bytes_.data() + (address - start_), bytes.data(), bytes.size()) == 0;
  }
  [[nodiscard]] CopiedRange range_of(RuntimeAddress start, std::size_t size) const {
    return {{start, start + size}, offset_ + (start - start_)};
  }

  RuntimeAddress start_;
  FileOffset offset_;
  Bytes bytes_;
};

/// Adds the copied pages among those of `step`, and joins neighbours. False if there are none.
bool add_copied_pages(const FileDescriptor& memory, AddressRange<RuntimeAddress> step, const FileDescriptor& file,
                      const CopiedRange& found, std::vector<CopiedRange>& ranges) {
  const OriginalBytes original(file, found.range.start, found.offset, step);
  const Bytes bytes = read_up_to(memory, raw(step.start), step.size());
  bool has_any = false;
  for (std::size_t at = 0; at + CodePage::kBytes <= bytes.size(); at += CodePage::kBytes) {
    const auto page = original.match(step.start + at, ByteView(bytes).subspan(at, CodePage::kBytes));
    if (!page) continue;
    has_any = true;
    const auto next = std::ranges::upper_bound(ranges, page->range.start, {},
                                               [](const CopiedRange& each) { return each.range.start; });
    auto added = ranges.insert(next, *page);
    if (added != ranges.begin() && (added - 1)->range.end == added->range.start) {
      (added - 1)->range.end = added->range.end;
      added = ranges.erase(added) - 1;
    }
    if (added + 1 != ranges.end() && added->range.end == (added + 1)->range.start) {
      added->range.end = (added + 1)->range.end;
      ranges.erase(added + 1);
    }
  }
  return has_any && ranges.size() < kMaxCopiedRanges;
}

}  // namespace

std::optional<CodePage> CodePage::read(const FileDescriptor& memory, RuntimeAddress address) {
  Bytes bytes = read_up_to(memory, raw(start_of(address)), kBytes);
  if (bytes.size() != kBytes) return std::nullopt;
  for (ByteView rest = without_filler(bytes); rest.size() >= kNeedleBytes; rest = rest.subspan(1)) {
    std::bitset<256> values;
    for (const std::uint8_t byte : rest.first(kNeedleBytes)) values.set(byte);
    const std::size_t needle = rest.data() - bytes.data();
    if (values.count() >= kMinValuesInNeedle) return CodePage(start_of(address), std::move(bytes), needle);
  }
  return std::nullopt;
}

std::optional<CopiedRange> CodePage::match(const FileDescriptor& file, RuntimeAddress address,
                                           FileOffset offset) const {
  return OriginalBytes(file, address, offset, {start_, start_ + kBytes}).match(start_, bytes_);
}

std::optional<CopiedRange> CodePage::search(const FileDescriptor& file, FileRange part, Alignment alignment,
                                            std::int64_t& allowance) const {
  for (FileOffset start = part.start; start < part.end && allowance > 0; start = start + kStepBytes) {
    // Steps overlap, since the needle may lie across two.
    const Bytes step = read_up_to(file, raw(start), std::min(kStepBytes + kNeedleBytes - 1, part.end - start));
    if (step.empty()) break;
    allowance -= std::ssize(step);
    for (std::size_t at = 0; allowance > 0; ++at) {
      const void* hit = ::memmem(step.data() + at, step.size() - at, bytes_.data() + needle_, kNeedleBytes);
      if (hit == nullptr) break;
      at = static_cast<const std::uint8_t*>(hit) - step.data();
      allowance -= kBytes;
      if (alignment == Alignment::AsInFile && raw(start + at) % kBytes != needle_) continue;
      if (const std::optional<CopiedRange> found = match(file, start_ + needle_, start + at)) return found;
    }
  }
  return std::nullopt;
}

std::vector<CopiedRange> whole_copy(const FileDescriptor& memory, AddressRange<RuntimeAddress> mapping,
                                    const FileDescriptor& file, const CopiedRange& found, std::int64_t& allowance) {
  // Each direction ends at the first step without a copy, so that little else of the process is read.
  std::vector<CopiedRange> ranges;
  const auto goes_on_after = [&](AddressRange<RuntimeAddress> step) {
    allowance -= static_cast<std::int64_t>(step.size());
    return add_copied_pages(memory, step, file, found, ranges) && allowance > 0;
  };
  const RuntimeAddress middle = CodePage::start_of(found.range.start);
  for (RuntimeAddress start = middle; start < mapping.end; start = start + kStepBytes) {
    if (!goes_on_after({start, std::min(start + kStepBytes, mapping.end)})) break;
  }
  for (RuntimeAddress end = middle; end > mapping.start;) {
    const RuntimeAddress start{raw(end) - std::min(kStepBytes, end - mapping.start)};
    if (!goes_on_after({start, end})) break;
    end = start;
  }
  return ranges;
}

}  // namespace cfgprof
