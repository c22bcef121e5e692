#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/numbering.h"
#include "model/code/build_names.h"
#include "model/profile/profile.h"
#include "model/profile/stacks/stack_calls.h"
#include "model/profile/stacks/time_profile.h"

namespace cfgprof {

/// Callgrind's format: the sampled cost and the estimated executions of each instruction, with jumps and calls.
class CallgrindProfile {
 public:
  /// `times` has the samples, and must outlive this.
  CallgrindProfile(const TimeProfile& times, BuildNames names) : times_(times), names_(std::move(names)) {}

  /// Begins a module. Its functions that are not added after it get their samples alone.
  void start_module(const Module& module);
  /// The function's `calls` must be filled in. Its `source` is used if it has one.
  void add(const FunctionProfile& function);
  [[nodiscard]] std::string finish(const StackCalls& stacks) &&;

 private:
  static constexpr const char* kUnknownName = "???";

  struct Cost {
    std::uint64_t sampled = 0;
    std::uint64_t instructions = 0;

    Cost& operator+=(const Cost& other);
  };
  /// A call's inclusive cost is known only at the end, when its lines are inserted into the caller's text.
  struct Call {
    ElfAddress at{};
    std::uint32_t callee = 0;
    Frequency count;
    std::size_t text_position = 0;
    std::string call_place;
    Cost inclusive;
  };
  struct Function {
    std::string name;  // unique within its module
    std::string object;
    std::string file = kUnknownName;
    std::string place = "0 0";
    Cost own;
    Frequency entries;
    std::vector<Call> calls;
    std::string text;
  };

  std::uint32_t number_of(const FunctionName& name);
  void add_instruction(const FunctionProfile& function, std::size_t index, Frequency count, std::string& current_file,
                       Function& own);
  static void add_jumps(const FunctionProfile& function, BlockId id, std::string& text);
  void add_call(const CallProfile& call, const std::string& place, Function& caller);
  void end_module();
  void estimate_inclusive_costs();
  void take_inclusive_times(const StackCalls& stacks);

  const TimeProfile& times_;
  BuildNames names_;
  Numbering<std::tuple<std::string, std::optional<ElfAddress>, std::string>> function_numbers_{0};
  Numbering<std::pair<std::string, std::string>> names_in_objects_{0};
  std::deque<Function> functions_;
  Module module_;                  // the current one
  std::set<std::string> started_;  // the identities of the modules so far
  /// The current module's samples that no function has taken yet.
  std::map<ElfAddress, std::pair<double, const SampledFunction*>> sampled_;
};

}  // namespace cfgprof
