#include "query/stacks/stack_calls.h"

#include <map>
#include <tuple>

#include "base/numbering.h"
#include "query/stacks/inclusive_cost.h"

namespace cfgprof {
namespace {

class StackCallFinder {
 public:
  explicit StackCallFinder(const TimeProfile& profile) : profile_(profile) {}

  StackCalls find() && {
    const std::vector<StackFrame>& frames = profile_.stacks.frames;
    std::vector<std::uint32_t> function_of(frames.size());
    for (const Subtree& each : subtrees_of(profile_.stacks)) {
      const StackFrame& frame = frames[each.first];
      if (frame.kind == FrameKind::Thread) continue;
      const std::uint32_t callee = function_of[each.first] = function_in(each.first);
      const double entering = inclusive_[callee].add(each);
      found_.functions[callee].own += frame.weight;
      found_.functions[callee].inclusive += entering;
      if (frames[frame.parent].kind == FrameKind::Thread) continue;
      const std::uint32_t caller = function_of[frame.parent];
      StackCalls::Call& call = call_from(frame.parent, caller, callee);
      call.cost += between_[{caller, callee}].add(each);
      call.entering_cost += entering;
    }
    return std::move(found_);
  }

 private:
  std::uint32_t function_in(std::uint32_t frame) {
    const FrameKind kind = profile_.stacks.frames[frame].kind;
    const SampledPlace place = profile_.places[frame];
    const auto [number, is_new] = function_numbers_({kind, place.module, place.function});
    if (!is_new) return number;
    inclusive_.emplace_back();
    StackCalls::Function& function = found_.functions.emplace_back();
    if (kind != FrameKind::Code) {
      function.name.name = marker_name(kind);
      return number;
    }
    const SampledFunction& sampled = profile_.function_at(place);
    function.name = {profile_.modules[place.module].module, sampled.name, sampled.start};
    function.is_stub = sampled.is_stub;
    if (const SourcePosition* at = sampled.source.outermost(place.address))
      function.file = sampled.source.files[at->file];
    return number;
  }

  StackCalls::Call& call_from(std::uint32_t frame, std::uint32_t caller, std::uint32_t callee) {
    const SampledPlace place = profile_.places[frame];
    const auto [number, is_new] = call_numbers_({caller, place.address, callee});
    if (!is_new) return found_.calls[number];
    StackCalls::Call& call = found_.calls.emplace_back(StackCalls::Call{.caller = caller, .callee = callee});
    if (profile_.stacks.frames[frame].kind != FrameKind::Code) return call;
    const SampledFunction& sampled = profile_.function_at(place);
    call.site = sampled.addresses[place.address].address;
    const SourcePosition* at = sampled.source.outermost(place.address);
    if (at != nullptr && sampled.source.files[at->file] == found_.functions[caller].file) call.line = at->line;
    return call;
  }

  const TimeProfile& profile_;
  StackCalls found_;
  Numbering<std::tuple<FrameKind, std::uint32_t, std::uint32_t>> function_numbers_{0};
  Numbering<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>> call_numbers_{0};
  std::vector<InclusiveCost> inclusive_;                                      // for each function
  std::map<std::pair<std::uint32_t, std::uint32_t>, InclusiveCost> between_;  // by caller and callee
};

}  // namespace

StackCalls stack_calls_of(const TimeProfile& profile) {
  return profile.has_stacks ? StackCallFinder(profile).find() : StackCalls();
}

}  // namespace cfgprof
