#pragma once

#include <memory>

#include "base/result.h"
#include "binary/debug/dwarf/sections.h"

struct Elf;
struct Dwarf;

namespace cfgprof {

/// Lets libdw read sections that lie anywhere in memory, without copying them. So it need not know how they were
/// compressed or packaged, which older releases do not, and it opens no files of its own accord.
class DwarfHandle {
 public:
  /// The sections' bytes must outlive the result. An error is libdw's own message.
  static Result<DwarfHandle> open(DwarfSections sections);

  [[nodiscard]] Dwarf* get() const { return dwarf_.get(); }

 private:
  struct End {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  Bytes headers_;
  std::unique_ptr<Elf, End> elf_;
  std::unique_ptr<Dwarf, End> dwarf_;
};

}  // namespace cfgprof
