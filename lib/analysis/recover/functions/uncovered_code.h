#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/recover/functions/code_piece.h"

namespace cfgprof {

/// The functions in code that no symbol's size and no unwind entry covers. In a stripped Chromium that is nearly all,
/// so each stretch of it is decoded only once it is asked for. The results do not depend on the order of calls.
///
/// Thread-safe. Every call must pass the same image.
class UncoveredCode {
 public:
  UncoveredCode() = default;
  /// `areas` are all the file's code. Each of `pieces` that is empty gets the size of the function at its start, or is
  /// removed.
  UncoveredCode(const ElfImage& image, const Isa& isa, std::vector<ElfRange> areas, std::vector<CodePiece>& pieces);

  /// Null for padding and data. `inside` must be in none of the pieces.
  [[nodiscard]] const CodePiece* function_at(const ElfImage& image, ElfAddress inside) const;
  /// In order, with those of the pieces that were empty. This decodes all of it.
  [[nodiscard]] std::vector<ElfAddress> entries(const ElfImage& image) const;

 private:
  /// The code between two sure boundaries of functions, which is split as a whole.
  struct Stretch {
    ElfAddress end{};
    std::once_flag is_split;
    std::vector<CodePiece> functions;
  };

  struct Found {
    std::mutex mutex;
    std::map<ElfAddress, Stretch> stretches;  // by their starts
    std::once_flag calls_once;
    std::vector<ElfAddress> call_targets;  // sorted
  };

  [[nodiscard]] ElfRange stretch_around(const ElfImage& image, ElfRange gap, ElfAddress inside) const;
  [[nodiscard]] std::span<const CodePiece> functions_in(const ElfImage& image, ElfRange stretch,
                                                        bool starts_function = false) const;
  [[nodiscard]] std::optional<ElfRange> known_stretch(ElfAddress inside) const;
  [[nodiscard]] std::optional<bool> is_called(const ElfImage& image, ElfAddress address) const;

  const Isa* isa_ = nullptr;
  std::vector<ElfRange> areas_;
  std::vector<ElfRange> gaps_;
  std::unique_ptr<Found> found_ = std::make_unique<Found>();
};

}  // namespace cfgprof
