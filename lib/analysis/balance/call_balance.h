#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/balance/transfers.h"
#include "analysis/recover/function_table.h"

namespace cfgprof {

/// Blends the traced functions of a module together, so that each is entered as often as it is called.
///
/// Traces misjudge the speed of one loop and another differently, and calls tie their counts together. Callees are
/// fitted first, and tell their callers how far the traces were off. Then callers hold their callees' entries.
class CallBalance {
 public:
  using Analyser = std::function<Result<AnalysedFunction>(FunctionId)>;

  /// `analyse` is called from several threads. `evidence` must outlive it.
  CallBalance(const FunctionTable& functions, const ModuleEvidence& evidence, const Analyser& analyse);

  /// Null for a function that was left out: it has no traces, or too many others have more.
  [[nodiscard]] const Blend* blend_of(ElfAddress function) const;

 private:
  struct Member {
    Blend blend;
    std::vector<Transfer> transfers;
    Traversals traced_entries;
    std::uint32_t level = 0;
    CalleeReport report;  // for its callers, without their block and share
  };
  /// A transfer into a member, and the member that makes it.
  using Arrival = std::pair<const Member*, const Transfer*>;

  [[nodiscard]] const Member* member_at(ElfAddress function) const;
  void add_members(const FunctionTable& functions, const ModuleEvidence& evidence, const Analyser& analyse);
  /// Sets each member's level, and returns the members by it.
  std::vector<std::vector<Member*>> sort_into_levels();
  void fit(Member& member, double period) const;
  [[nodiscard]] static double calls_of(const Member& member, std::span<const Arrival> arrivals);
  [[nodiscard]] static double round_nanoseconds_of(const Member& member, std::span<const Arrival> arrivals);

  std::vector<Member> members_;  // by address
};

}  // namespace cfgprof
