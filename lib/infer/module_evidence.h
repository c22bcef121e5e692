#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/evidence.h"
#include "model/segment.h"

namespace cfgprof {

/// The samples at one instruction that have the same flags.
struct Tick {
  ElfAddress at{};
  std::optional<std::uint16_t> flags;
  std::uint64_t count = 0;
  double nanoseconds = 0;
};

/// One module's evidence, by ELF address and in one unit whatever its source.
class ModuleEvidence {
 public:
  ModuleEvidence(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments);

  /// By address.
  [[nodiscard]] std::span<const Tick> ticks_in(ElfRange range) const;
  [[nodiscard]] std::vector<ElfAddress> addresses() const;

 private:
  std::vector<Tick> ticks_;
};

}  // namespace cfgprof
