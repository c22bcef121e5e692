#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "binary/elf/elf_image.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// The moved instruction, and the jump back.
constexpr std::uint64_t kDetourBytes = 8;

/// Where the instruction at `start` was moved from, if it begins a detour.
std::optional<ElfAddress> site_of_detour(const ElfImage& image, const Isa& isa, ElfAddress start);

/// To avoid a CPU's erratum, a linker may move one instruction out of its function. It leaves a jump to it, and puts a
/// jump back after it. Such a detour is a part of the function, and is looked for only when that is asked about.
/// Thread-safe.
class Detours {
 public:
  /// A function's sorted parts, with its detours among them. The result lasts as long as `parts` and this do.
  [[nodiscard]] std::span<const ElfRange> added_to(std::span<const ElfRange> parts, const ElfImage& image,
                                                   const Isa& isa) const;

 private:
  struct Found {
    std::mutex mutex;
    std::map<ElfAddress, std::vector<ElfRange>> by_first_part;
  };
  std::unique_ptr<Found> found_ = std::make_unique<Found>();
};

}  // namespace cfgprof
