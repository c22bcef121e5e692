#pragma once

#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "binary/elf/elf_headers.h"

namespace cfgprof {

/// The small ELF file that Fedora and RHEL compress into a section of each binary that they strip. Its symbol table has
/// the functions that `.dynsym` lacks.
class MiniDebugInfo {
 public:
  static constexpr std::string_view kSectionName = ".gnu_debugdata";

  explicit MiniDebugInfo(ByteView section) : packed_(section) {}

  /// The sections of that file; none if it is damaged or too large. The first call decompresses it. Thread-safe.
  std::span<const Section> sections();

 private:
  ByteView packed_;
  std::mutex mutex_;
  bool is_read_ = false;
  Bytes file_;
  std::vector<Section> sections_;
};

}  // namespace cfgprof
