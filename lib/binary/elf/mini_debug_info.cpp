#include "binary/elf/mini_debug_info.h"

#include <algorithm>

#include "binary/elf/xz.h"

namespace cfgprof {

std::span<const Section> MiniDebugInfo::sections() {
  // Symbols shrink to about a tenth. The allowance is for the padding between the sections of a small file.
  constexpr std::size_t kMaxExpansion = 100;
  constexpr std::size_t kAllowanceBytes = std::size_t{8} << 20;
  constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

  const std::scoped_lock lock(mutex_);
  if (is_read_) return sections_;
  file_ =
      decompress_xz(packed_, std::min(kMaxBytes, kAllowanceBytes + kMaxExpansion * packed_.size())).value_or(Bytes());
  if (Result<ElfHeaders> headers = read_elf_headers(file_, ElfUse::SectionsOnly);
      headers && headers->is_little_endian_64) {
    sections_ = std::move(headers->sections);
  }
  is_read_ = true;
  return sections_;
}

}  // namespace cfgprof
