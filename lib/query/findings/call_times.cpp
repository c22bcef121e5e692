#include "query/findings/call_times.h"

#include <algorithm>
#include <array>

#include "analysis/findings/findings.h"
#include "base/log.h"
#include "model/code/named_function.h"
#include "model/profile/count.h"
#include "query/findings/runtime_libraries.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMaxSamplesForStacks = 500'000;
/// A caller is judged only if its call has this share of all the time, since that takes the callee's profile.
constexpr double kMinShareOfDearCall = 0.03;
/// A callee with this share of its time in the kernel and the runtime libraries only wraps its system calls.
constexpr double kMinShareOutsideWrapper = 0.8;
constexpr std::size_t kMaxChainLength = 16;

bool is_system_call_entry(const SelectedStacks& stacks, const StackFrame& frame) {
  static const std::array kEntries{function_slot("do_syscall_64"), function_slot("do_el0_svc")};
  return frame.kind == FrameKind::Code &&
         stacks.builds[index_of(frame.at.module)].summary.module.kind == ModuleKind::Kernel &&
         std::ranges::count(kEntries, frame.at.offset) != 0;
}

/// For each frame, the time of its stacks that was spent in the wanted modules.
template <typename IsWanted>
std::vector<double> seconds_within(const SelectedStacks& stacks, IsWanted is_wanted) {
  std::vector<bool> wanted;
  wanted.reserve(stacks.builds.size());
  for (const StoredBuild& build : stacks.builds) wanted.push_back(is_wanted(build.summary.module));
  const std::vector<StackFrame>& frames = stacks.tree.frames;
  std::vector<double> seconds(frames.size());
  for (std::size_t i = frames.size(); i-- > 0;) {
    if (frames[i].kind == FrameKind::Code && wanted[index_of(frames[i].at.module)])
      seconds[i] += frames[i].weight / 1e9;
    if (frames[i].parent != StackFrame::kNoParent) seconds[frames[i].parent] += seconds[i];
  }
  return seconds;
}

}  // namespace

bool CallTimes::is_too_large(const Catalogue& catalogue) { return catalogue.total_samples() > kMaxSamplesForStacks; }

CallTimes CallTimes::load(const Catalogue& catalogue) {
  CallTimes times;
  if (!catalogue.measure().is_time()) return times;
  times.all_seconds_ = catalogue.total_amount() / 1e9;
  if (is_too_large(catalogue)) times.fitting_ = Fitting::Alone;
  if (catalogue.sampled_builds().empty() || is_too_large(catalogue)) return times;
  Result<SelectedStacks> stacks = select_stacks_for(catalogue, Inclusion::Shown);
  if (!stacks) {
    log_warning("findings about calls are missing: " + stacks.error().message);
    return times;
  }
  times.stacks_ = std::move(*stacks);
  times.subtrees_ = subtrees_of(times.stacks_.tree);
  times.sites_.resize(times.stacks_.builds.size());
  times.add_calls();
  return times;
}

void CallTimes::add_calls() {
  const std::vector<StackFrame>& frames = stacks_.tree.frames;
  const std::vector<double> in_runtime = seconds_within(stacks_, is_runtime_library);
  const std::vector<double> outside = seconds_within(
      stacks_, [](const Module& module) { return module.kind == ModuleKind::Kernel || is_runtime_library(module); });
  std::vector<std::uint64_t> samples_before(frames.size() + 1);
  for (std::size_t i = 0; i < frames.size(); ++i) samples_before[i + 1] = samples_before[i] + frames[i].count;
  std::map<CodeLocation, InclusiveCost> counted;
  for (const Subtree& each : subtrees_) {
    const StackFrame& frame = frames[each.first];
    if (frame.kind != FrameKind::Code || each.end == each.first + 1) continue;
    if (is_system_call_entry(stacks_, frame)) add_system_call(each.first, outside);
    if (counted[frame.at].add(each) == 0) continue;  // it is within a recursion
    TimeOfCall& call = sites_[index_of(frame.at.module)][frame.at.offset];
    call.below.seconds += (each.cost - frame.weight) / 1e9;
    call.below.samples += samples_before[each.end] - samples_before[each.first + 1];
    for (std::uint32_t callee = each.first + 1; callee < each.end; callee = subtrees_[callee].end) {
      if (frames[callee].kind != FrameKind::Code || frames[callee].at.module == frame.at.module) continue;
      if (is_runtime_library(stacks_.builds[index_of(frames[callee].at.module)].summary.module))
        call.library_seconds += in_runtime[callee];
    }
  }
}

/// Credits the call of the function that made the system call, the call into that function's binary, and the calls of
/// their wrappers.
void CallTimes::add_system_call(std::uint32_t kernel_frame, std::span<const double> seconds_outside) {
  const std::vector<StackFrame>& frames = stacks_.tree.frames;
  const auto is_in = [&](std::uint32_t frame, ModuleIndex module) {
    return frames[frame].kind == FrameKind::Code && frames[frame].at.module == module;
  };
  std::uint32_t maker = kernel_frame;
  while (is_in(maker, frames[kernel_frame].at.module)) maker = frames[maker].parent;
  if (frames[maker].kind != FrameKind::Code) return;
  std::uint32_t entry = maker;
  while (is_in(entry, frames[maker].at.module)) entry = frames[entry].parent;
  std::uint32_t call = frames[maker].parent;
  for (std::size_t depth = 0; depth < kMaxChainLength && frames[call].kind == FrameKind::Code; ++depth) {
    const double below = (subtrees_[call].cost - frames[call].weight) / 1e9;
    if (depth == 0 || call == entry || seconds_outside[call] >= kMinShareOutsideWrapper * below) {
      sites_[index_of(frames[call].at.module)][frames[call].at.offset].system_call_seconds +=
          subtrees_[kernel_frame].cost / 1e9;
    }
    call = frames[call].parent;
  }
}

const CallTimes::Sites* CallTimes::sites_in(const Module& module) const {
  const auto found = std::ranges::find(stacks_.builds, module.identity,
                                       [](const StoredBuild& each) { return each.summary.module.identity; });
  return found == stacks_.builds.end() ? nullptr : &sites_[found - stacks_.builds.begin()];
}

std::vector<FileOffset> CallTimes::notable_calls(const Module& module) const {
  std::vector<FileOffset> places;
  const Sites* const sites = sites_in(module);
  if (sites == nullptr) return places;
  for (const auto& [offset, call] : *sites) {
    const bool is_notable = call.system_call_seconds >= kMinShareAtStake * all_seconds_ / 4 ||
                            call.below.seconds >= kMinShareOfDearCall * all_seconds_;
    if (is_notable && call.below.samples >= kMinSamplesAtStake) places.push_back(offset);
  }
  std::ranges::stable_sort(places, std::greater(), [&](FileOffset each) {
    return std::pair(sites->at(each).system_call_seconds, sites->at(each).below.seconds);
  });
  return places;
}

std::vector<CallChain> CallTimes::chains_to(const BuildProfile& build, FunctionId function) const {
  std::vector<CallChain> chains;
  const Sites* const sites = sites_in(build.context().binary);
  if (sites == nullptr) return chains;
  const Program& program = build.program();
  const auto address_of = [&, module = module_index(sites - sites_.data())](const StackFrame& frame) {
    const bool is_here = frame.kind == FrameKind::Code && frame.at.module == module;
    return is_here ? to_elf_address(program.image().segments(), frame.at.offset) : std::nullopt;
  };
  const std::vector<StackFrame>& frames = stacks_.tree.frames;
  const std::span<const ElfRange> parts = program.parts_of(function);
  InclusiveCost cost;
  for (const Subtree& each : subtrees_) {
    const std::optional<ElfAddress> address = address_of(frames[each.first]);
    if (!address || !index_holding(parts, *address) || cost.add(each) == 0) continue;
    CallChain& chain = chains.emplace_back(CallChain{.seconds = each.cost / 1e9});
    for (const StackFrame* caller = &frames[frames[each.first].parent];
         caller->kind == FrameKind::Code && chain.calls.size() < kMaxChainLength; caller = &frames[caller->parent]) {
      if (const std::optional<ElfAddress> call = address_of(*caller)) chain.calls.push_back(*call);
    }
  }
  return chains;
}

std::optional<TimeOfCall::Callee> CallTimes::callee_of(const BuildProfile& build, const CallProfile& call,
                                                       Fitting fitting) const {
  if (call.targets.size() != 1) return std::nullopt;
  const FunctionName& name = call.targets.front().function;
  if (!name.address || name.module.identity != build.context().binary.identity) return std::nullopt;
  const std::optional<FunctionId> id = build.program().function_at(*name.address);
  if (!id || !build.has_evidence(*id)) return std::nullopt;
  const Result<FunctionProfile> callee = build.profile(*id, fitting);
  if (!callee) return std::nullopt;
  // Its calls to itself would count as cheap calls by others.
  if (std::ranges::count(callee->cfg.calls, name.address, &Call::target) != 0) return std::nullopt;
  // After a jump to another function it has left the stack, so its time is not all known.
  const auto leaves = [](const Edge& edge) { return !edge.to && edge.kind != EdgeKind::Exception; };
  if (std::ranges::any_of(callee->cfg.edges, leaves)) return std::nullopt;
  double seconds = 0;
  for (const CallChain& chain : chains_to(build, *id)) seconds += chain.seconds;
  return TimeOfCall::Callee{seconds, Count{callee->entries, callee->entries_interval}.low().to_double()};
}

TimeInFunction CallTimes::time_in(const BuildProfile& build, const FunctionProfile& function, Fitting fitting) const {
  TimeInFunction time{.all_seconds = all_seconds_, .has_traces = build.evidence().traced_share() > 0.5};
  for (const Instruction& instruction : function.cfg.instructions) {
    TimeAndSamples& own = time.instructions.emplace_back();
    for (const Tick& tick : build.evidence().ticks_in({instruction.address, instruction.end()})) {
      own = {own.seconds + (tick.nanoseconds / 1e9), saturating_add(own.samples, tick.count)};
    }
  }
  const Sites* const sites = sites_in(build.context().binary);
  if (sites == nullptr) return time;
  const std::vector<Instruction>& code = function.cfg.instructions;
  for (const CallProfile& call : function.calls) {
    const std::optional<FileOffset> start = to_file_offset(build.program().image().segments(), call.at);
    if (!start) continue;
    // A frame is at a later byte of its call. One at the first is a sample that an interrupt or a fault hangs from.
    const auto site = sites->upper_bound(*start);
    if (site == sites->end() ||
        site->first >= *start + std::ranges::lower_bound(code, call.at, {}, &Instruction::address)->length)
      continue;
    TimeOfCall& timed = time.calls[call.at] = site->second;
    if (timed.below.seconds >= kMinShareOfDearCall * all_seconds_) timed.callee = callee_of(build, call, fitting);
  }
  return time;
}

}  // namespace cfgprof
