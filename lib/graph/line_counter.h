#pragma once

#include <span>
#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// A block that holds some of a source line's code, and how often that code ran there.
struct LineSite {
  BlockId block{};
  double count = 0;
};

/// Works out how often a source line ran from the counts of the blocks that hold its code.
///
/// Optimisers spread a line's code over blocks that run one after another, whose counts must not be added. They also
/// duplicate it into blocks of which only one runs, whose counts must be added.
class LineCounter {
 public:
  /// The profile must outlive it.
  explicit LineCounter(const FunctionProfile& function);

  /// How often the line ran: the flow that reaches a site without having passed another since it last went round a
  /// loop. Once the function has used up a limit on work, this is just the count of the hottest site.
  double runs_of(std::span<const LineSite> sites);

 private:
  const FunctionProfile& function_;
  std::vector<std::uint32_t> rank_;  // each block's position in postorder; only back edges do not lower it
  std::size_t edges_followed_ = 0;
};

}  // namespace cfgprof
