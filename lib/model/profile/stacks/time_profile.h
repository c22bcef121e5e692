#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/module.h"
#include "model/code/segment.h"
#include "model/code/source_map.h"
#include "model/evidence/measure.h"
#include "model/evidence/stack_tree.h"

namespace cfgprof {

/// An instruction that was sampled, or a call that a stack passed through. The numbers are of its own samples.
struct SampledAddress {
  ElfAddress address{};
  std::uint64_t samples = 0;
  double cost = 0;  // nanoseconds, or else occurrences of the measure's event
};

struct SampledFunction {
  std::string name;
  std::string symbol;  // empty if it has none
  std::vector<SampledAddress> addresses;
  SourceMap source;                   // `position_of` is parallel to `addresses`; function names are demangled
  std::optional<ElfAddress> start{};  // absent for code in no known function
  bool has_graph = false;
  bool is_stub = false;  // of the PLT
};

struct SampledModule {
  Module module;
  std::vector<LoadSegment> segments;  // empty if its code is not available; its addresses are then 0
  std::vector<SampledFunction> functions;
  std::string why_no_source{};  // if its debug information was looked for in vain
};

/// One of the addresses of a `TimeProfile`.
struct SampledPlace {
  std::uint32_t module = 0;
  std::uint32_t function = 0;  // in that module
  std::uint32_t address = 0;   // in that function

  friend auto operator<=>(const SampledPlace&, const SampledPlace&) = default;
};

/// The sampled time at each address and in each stack, with nothing inferred.
struct TimeProfile {
  std::vector<SampledModule> modules;  // hottest first
  /// Its weights are costs. A sample with no stack is truncated above its own frame, in a thread with an empty name.
  StackTree stacks;
  std::vector<SampledPlace> places;  // for each of its frames; it means something only for code
  bool has_stacks = false;           // whether any of the samples were taken with stacks
  std::optional<TimeRange> window;
  Measure measure;

  [[nodiscard]] const SampledFunction& function_at(SampledPlace place) const {
    return modules[place.module].functions[place.function];
  }
};

/// What stands in a stack for the frames that it lacks. `kind` is Truncated or Folded.
constexpr std::string_view marker_name(FrameKind kind) {
  return kind == FrameKind::Truncated ? "[truncated]" : "[folded]";
}

}  // namespace cfgprof
