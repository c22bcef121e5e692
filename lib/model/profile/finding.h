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
  Mispredicted,    // the share of the jump's taken outcomes that the processor did not predict
  Unbiased,        // the taken rate of a jump that goes both ways often, and so may be hard to predict
  TakenHotPath,    // the taken rate of a forward jump that is usually taken
  DominantTarget,  // the share of an indirect call's likeliest target
  Loop,            // the iterations for each entry
  Surprise,        // the taken rate of a jump whose static estimate says the opposite
};

constexpr std::string_view name_of(FindingKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"mispredicted",    "unbiased", "taken_hot_path",
                                                   "dominant_target", "loop",     "surprise"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// A branch, call or loop that reports point out as a candidate for optimisation.
struct Finding {
  FindingKind kind = FindingKind::Loop;
  BlockId block{};
  ElfAddress at{};  // the jump or call, or the loop's first instruction
  double value = 0;
  Interval value_interval;
  bool is_lower_bound = false;  // `value` is the low end of its interval, which is too wide to give more
  Frequency count;              // how often that instruction ran
  std::optional<CountInterval> count_interval;
  std::uint64_t observed = 0;  // the raw outcomes behind `value`
  std::string summary;         // one phrase; it may hold a symbol's name
  std::string evidence;        // the numbers behind it, in words
  std::string source;          // FILE:LINE, or empty
  ElfAddress origin{};         // see Cfg::origin
};

}  // namespace cfgprof
