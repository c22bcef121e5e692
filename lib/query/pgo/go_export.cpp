#include "query/pgo/go_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "binary/elf/go_table.h"
#include "query/catalogue/build_code.h"
#include "query/pgo/exported_build.h"

namespace cfgprof {
namespace {

void add_source_call(const SourceMap& source, const SourcePosition& at, const std::string& callee, double count,
                     SourceCalls& calls) {
  const SourceFunction& caller = source.functions[at.function];
  if (count > 0 && caller.line != 0 && at.line != 0)
    calls[{caller.linkage_name, caller.line, at.line, callee}] += count;
}

/// For each source position, the count of its hottest instruction.
std::vector<double> counts_of_positions(const FunctionProfile& function) {
  const SourceMap& source = function.source;
  std::vector<double> counts(source.positions.size());
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    for (std::size_t i = block.first_instruction; i < block.first_instruction + block.instruction_count; ++i) {
      if (const std::optional<std::uint32_t> position = source.position_of[i]) {
        counts[*position] = std::max(counts[*position], function.blocks[index].count.to_double());
      }
    }
  }
  return counts;
}

/// Without these, the next build would take the calls that it inlined last time to be cold. An inlined call is taken to
/// run as often as the callee's first line.
void add_inlined_calls(const FunctionProfile& function, SourceCalls& calls) {
  struct FirstLine {
    std::uint32_t line = UINT32_MAX;
    double count = 0;
  };
  const SourceMap& source = function.source;
  std::vector<double> counts = counts_of_positions(function);
  std::vector<std::map<std::uint32_t, FirstLine>> callees(counts.size());  // of each position, by function
  // A call comes before the positions that were inlined there.
  for (std::size_t index = counts.size(); index-- > 0;) {
    const SourcePosition& at = source.positions[index];
    for (const auto& [callee, first] : callees[index]) {
      add_source_call(source, at, source.functions[callee].linkage_name, first.count, calls);
      counts[index] = std::max(counts[index], first.count);
    }
    if (!at.inlined_at || at.line == 0) continue;
    FirstLine& first = callees[*at.inlined_at][at.function];
    if (at.line < first.line) first = {.line = at.line};
    if (at.line == first.line) first.count = std::max(first.count, counts[index]);
  }
}

/// Go inlines the calls that make up 99% of a profile. Its own sampler misses most of the rare ones, but counts have
/// them all, and inlining so many costs more in the instruction cache than it saves. So this removes the rarest tenth.
void remove_rare_calls(SourceCalls& calls) {
  constexpr double kMaxRemovedShare = 0.1;
  constexpr double kMaxShareOfRareCall = 0.001;
  std::vector<double> counts;
  counts.reserve(calls.size());
  for (const auto& [call, count] : calls) counts.push_back(count);
  std::ranges::sort(counts);
  // One tight loop can make more calls than all the rest of a server, whose calls are no less worth inlining for that.
  constexpr std::size_t kMaxOutliers = 8;
  if (counts.size() <= kMaxOutliers) return;
  std::fill(counts.end() - kMaxOutliers, counts.end(), counts[counts.size() - kMaxOutliers - 1]);
  const double total = std::reduce(counts.begin(), counts.end());
  double least_kept = 0;
  double sum = 0;
  for (const double count : counts) {
    least_kept = count;
    sum += count;
    if (sum > kMaxRemovedShare * total || count > kMaxShareOfRareCall * total) break;
  }
  std::erase_if(calls, [&](const auto& call) { return call.second < least_kept; });
}

/// Returns false if the function has no source positions.
bool add_source_calls(const FunctionProfile& function, SourceCalls& calls) {
  if (function.source.empty()) return false;
  const std::vector<Instruction>& instructions = function.cfg.instructions;
  for (const CallProfile& call : function.calls) {
    const auto instruction = std::ranges::lower_bound(instructions, call.at, {}, &Instruction::address);
    const SourcePosition* at = function.source.innermost(instruction - instructions.begin());
    if (at == nullptr) continue;
    for (const CallTarget& target : call.targets) {
      add_source_call(function.source, *at, target.function.name, target.count.to_double(), calls);
    }
  }
  add_inlined_calls(function, calls);
  return true;
}

}  // namespace

bool is_go_program(const ElfImage& image) {
  const Isa* isa = find_isa(image.architecture());
  return isa != nullptr && GoTable::find(image, *isa).has_value();
}

Result<std::vector<const StoredBuild*>> builds_of_go_program(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  std::vector<const StoredBuild*> builds;
  std::set<std::string> programs;
  UnreadableBuilds unreadable;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    if (build.summary.module.kind != ModuleKind::File) continue;
    const Result<ElfImage> image = open_image(catalogue, build);
    if (!image) unreadable.add(build, image.error());
    if (!image || !is_go_program(*image)) continue;
    builds.push_back(&build);
    programs.insert(printable(build.summary.module.name()));
  }
  if (builds.empty()) {
    return fail("no sample fell in a program that Go built; record one, or choose another --format{}",
                unreadable.lines());
  }
  // Each has a package `main`, so their functions would be mixed up.
  if (programs.size() > 1) {
    return fail("the selection holds several Go programs ({}); choose one with --binary", fmt::join(programs, ", "));
  }
  return builds;
}

bool has_traced_calls(const Catalogue& catalogue, std::span<const StoredBuild* const> builds) {
  double traced = 0;
  double untraced = 0;
  for (const StoredBuild* build : builds) {
    (is_mostly_traced(catalogue, *build) ? traced : untraced) += catalogue.share_of(*build);
  }
  if (traced > untraced) return true;
  log_note("these samples have no traces, so calls are weighed by their time, as in the format pprof");
  return false;
}

Result<Exported<SourceCalls>> export_go_calls(const Catalogue& catalogue, std::span<const StoredBuild* const> builds,
                                              const Progress& progress) {
  Exported<SourceCalls> exported;
  CalleeNames callees(catalogue);
  const auto write = [&](const FunctionProfile& function) { return add_source_calls(function, exported.profile); };
  for (const StoredBuild* stored : builds) {
    ASSIGN_OR_RETURN(ExportedBuild build, ExportedBuild::open(catalogue, *stored));
    RETURN_IF_ERROR(build.require_debug_info());
    RETURN_IF_ERROR(build.write_functions(write, callees, exported.coverage, progress));
  }
  if (exported.profile.empty()) {
    return fail("found no calls with start lines in {}; build it with Go 1.21 or later, and record for longer",
                builds.front()->summary.module.path);
  }
  remove_rare_calls(exported.profile);
  return exported;
}

}  // namespace cfgprof
