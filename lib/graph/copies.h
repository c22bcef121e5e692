#pragma once

#include <span>
#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// A block that holds some of a source line's code, and how often that code ran there.
struct Site {
  BlockId block{};
  double count = 0;
};

/// Optimisers both spread a line's code over blocks that run in turn, and copy it into blocks of which only one runs.
/// The counts of the first kind must not be added, and those of the second must.
class Copies {
 public:
  /// The profile must outlive it.
  explicit Copies(const FunctionProfile& function);

  /// How often the line ran: the flow that reaches a site without having passed another since it last went round a
  /// loop. Once a function has taken too much work, just the count of the hottest site.
  double runs_of(std::span<const Site> sites);

 private:
  const FunctionProfile& function_;
  std::vector<std::uint32_t> rank_;  // for each block; lower along every edge that closes no loop
  std::size_t work_ = 0;
};

}  // namespace cfgprof
