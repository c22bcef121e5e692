#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/code/cfg.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// The kinds of `Finding`. Each one's comment says what `Finding::value` holds.
enum class FindingKind : std::uint8_t {
  Mispredicted,    // the share of the jump's runs that a simulation missed, or of its taken ones that the processor did
  Unbiased,        // the taken rate of a jump that goes both ways often, where mispredictions are unknown
  DominantTarget,  // the share of an indirect call's likeliest target
  MemoryWait,      // the nanoseconds that the slowest access waits each time
  DearCaller,      // how many times as long the callee takes for this call as for its others
  SystemCalls,     // the nanoseconds of each
  LibraryCalls,    // the share of the call's time that is in the runtime libraries
};

constexpr std::string_view name_of(FindingKind kind) {
  constexpr std::array<std::string_view, 7> kNames{"mispredicted", "unbiased",     "dominant_target", "memory_wait",
                                                   "dear_caller",  "system_calls", "library_calls"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// An instruction that costs time, in a way that a change to the program could save.
struct Finding {
  FindingKind kind = FindingKind::Mispredicted;
  BlockId block{};
  ElfAddress at{};
  double seconds_at_stake = 0;
  double share_at_stake = 0;  // of all the selected time
  double value = 0;
  Interval value_interval;
  bool is_simulated = false;
  bool is_last_resort = false;  // it only says where the time is, since its function has no other finding
  Frequency count;              // how often that instruction ran
  std::optional<CountInterval> count_interval;
  std::uint64_t observed = 0;  // the raw outcomes behind `value`
  std::string summary;         // one phrase; it may hold a symbol's name
  std::string evidence;        // the numbers behind it, in words
  std::string advice;          // a sentence on what to try
  std::string source;          // FILE:LINE, in the user's own code if that is known; or empty
  ElfAddress origin{};         // see Cfg::origin
};

}  // namespace cfgprof
