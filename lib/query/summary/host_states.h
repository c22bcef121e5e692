#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/evidence_reader.h"

namespace cfgprof {

enum class HostState : std::uint8_t {
  Ok,
  Silent,
  Dropping,
  OverBudget,
  NoDaemon,  // its samples are from `record` or `import`, so no more are due
};

constexpr std::string_view name_of(HostState state) {
  constexpr std::array<std::string_view, 5> kNames{"ok", "silent", "dropping", "over-budget", "no-daemon"};
  return kNames.at(static_cast<std::size_t>(state));
}

/// One host's sums within the selected times, and its state at their end.
struct JudgedHost {
  HostHealth sums;  // all 0 if it fell silent before those times
  HostState state = HostState::NoDaemon;
};

/// The hosts that have batches in the selected times, or whose daemon had some in the week before `now`, by name. They
/// are judged as of `now`, which must not be past the selection's end.
Result<std::vector<JudgedHost>> judge_hosts(EvidenceReader& database, const Selection& selection, Timestamp now);

}  // namespace cfgprof
