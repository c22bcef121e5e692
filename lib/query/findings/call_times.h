#pragma once

#include <map>
#include <vector>

#include "analysis/findings/time_in_function.h"
#include "query/function/build_profile.h"
#include "query/stacks/inclusive_cost.h"
#include "query/stacks/selected_stacks.h"

namespace cfgprof {

/// One way in which a function was reached.
struct CallChain {
  std::vector<ElfAddress> calls;  // the nearest few within its binary, the innermost first
  double seconds = 0;             // with its callees'
};

/// What the selection's stacks say of its calls. Thread-safe.
class CallTimes {
 public:
  /// Reads all the stacks, unless the selection is so large that this would make every report slow. Stacks that cannot
  /// be read cause a warning, since only some findings need them.
  static CallTimes load(const Catalogue& catalogue);
  [[nodiscard]] static bool is_too_large(const Catalogue& catalogue);

  /// That of the profiles in which every view looks for findings. A large selection has so much evidence that reading
  /// all of a build's would take seconds.
  [[nodiscard]] Fitting fitting() const { return fitting_; }
  /// `function.calls` must be filled in. `fitting` is that of `function`.
  [[nodiscard]] TimeInFunction time_in(const BuildProfile& build, const FunctionProfile& function,
                                       Fitting fitting) const;
  /// The places of the calls in this build that could have findings, even if their functions have no time of their own.
  [[nodiscard]] std::vector<FileOffset> notable_calls(const Module& module) const;

  [[nodiscard]] std::vector<CallChain> chains_to(const BuildProfile& build, FunctionId function) const;

 private:
  using Sites = std::map<FileOffset, TimeOfCall>;

  void add_calls();
  /// `seconds_outside` has, for each frame, the time of its stacks that is in the kernel or in a runtime library.
  void add_system_call(std::uint32_t kernel_frame, std::span<const double> seconds_outside);
  [[nodiscard]] std::optional<TimeOfCall::Callee> callee_of(const BuildProfile& build, const CallProfile& call,
                                                            Fitting fitting) const;
  [[nodiscard]] const Sites* sites_in(const Module& module) const;

  double all_seconds_ = 0;
  Fitting fitting_ = Fitting::WithOthers;
  SelectedStacks stacks_;
  std::vector<Subtree> subtrees_;
  std::vector<Sites> sites_;  // for each of `stacks_.builds`
};

}  // namespace cfgprof
