#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/code/cfg.h"
#include "model/code/module.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// A function of any module. A PLT stub stands for the function that it leads to.
struct FunctionName {
  Module module;  // all empty for an import that was never seen to be called
  std::string name;
  std::optional<ElfAddress> address;  // in that module; absent if its code is not available

  friend bool operator==(const FunctionName&, const FunctionName&) = default;
};

struct CallTarget {
  FunctionName function;
  Frequency count;
  std::optional<CountInterval> count_interval;
  double share = 0;                        // of the site's calls
  std::optional<Interval> share_interval;  // absent if the code names the target
  std::uint64_t observed = 0;              // times the call itself was seen
  double traces = 0;                       // the samples that held those sightings
};

/// A call, or a jump into another function.
struct CallProfile {
  ElfAddress at{};
  BlockId block{};
  bool is_indirect = false;  // the program chooses the target; a call through the PLT or GOT is direct
  bool is_tail = false;
  Frequency count;
  std::optional<CountInterval> count_interval;
  std::vector<CallTarget> targets;  // likeliest first; empty if none is known
  double time_share = 0;            // of all the selected time, that in its callees; 0 if stacks do not say
};

}  // namespace cfgprof
