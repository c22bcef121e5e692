#pragma once

#include <vector>

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/traversals.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// How often traces saw one call instruction being run, and being returned to. One trace need not hold both, so the two
/// also differ by chance, and where a callee ends traces.
struct CallTally {
  ElfAddress at{};
  ElfAddress return_address{};
  Traversals calls;
  Traversals returns;

  /// The executions of the call that have no return. Negative if there are more returns, as from `setjmp`.
  [[nodiscard]] double shortfall() const { return calls.executions - returns.executions; }
  /// An upper estimate of the standard error of `shortfall`.
  [[nodiscard]] double noise() const;
  /// Whether calls and returns differ by more than chance, and by enough to matter.
  [[nodiscard]] bool is_uneven() const;
  [[nodiscard]] bool lacks_returns() const { return shortfall() > 0 && is_uneven(); }
  /// The part of `calls` that has no return.
  [[nodiscard]] Traversals unreturned() const;
};

/// How often traces came to an address by a branch that is not among `jumps`, such as one from another module.
Traversals other_arrivals(ElfAddress address, const Tally& jumps, const ModuleEvidence& evidence);

/// For each of `cfg.calls`.
std::vector<CallTally> tally_calls(const Cfg& cfg, const ModuleEvidence& evidence);

/// Whether so many executions of a way out of a call can account for its shortfall. The two are often measured by
/// different traces, so the test is lenient.
constexpr bool accounts_for(double executions, double shortfall) { return 3 * executions >= shortfall; }

}  // namespace cfgprof
