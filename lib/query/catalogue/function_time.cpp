#include "query/catalogue/function_time.h"

#include <algorithm>

#include "base/parallel.h"

namespace cfgprof {

std::string_view placeholder_name(const Module& module) {
  if (module.kind == ModuleKind::Anonymous) return "[anonymous code]";
  if (module.kind == ModuleKind::Kernel) return "[kernel]";
  if (module.kind == ModuleKind::Unsampled) return "[unsampled]";
  return "[unknown code]";
}

CodePart part_of(const StoredBuild& build, std::vector<FileRange> ranges) {
  std::ranges::sort(ranges, {}, &FileRange::start);
  CodePart part{.identity = build.summary.module.identity};
  for (const FileRange range : ranges) {
    if (part.ranges.empty() || part.ranges.back().end < range.start) part.ranges.push_back(range);
    part.ranges.back().end = std::max(part.ranges.back().end, range.end);
  }
  return part;
}

CodePart code_of(const StoredBuild& build, const Program& program, std::span<const FunctionId> functions) {
  std::vector<FileRange> ranges;
  for (const FunctionId function : functions) {
    for (const ElfRange range : program.parts_of(function)) {
      const std::optional<FileOffset> start = to_file_offset(program.image().segments(), range.start);
      if (start) ranges.push_back({*start, *start + range.size()});
    }
  }
  return part_of(build, std::move(ranges));
}

TimeByFunction time_by_function(const Catalogue& catalogue, const Evidence& evidence, const Program& program) {
  // Finding a function can mean unpacking and decoding its code, so the rows are shared among the CPUs.
  constexpr std::size_t kRowsAtOnce = 64;
  TimeByFunction times;
  for (const EvidenceGroup& group : evidence.groups) {
    const std::vector<TickRow>& ticks = group.ticks;
    std::vector<std::optional<FunctionId>> functions(ticks.size());
    parallel_for((ticks.size() + kRowsAtOnce - 1) / kRowsAtOnce, [&](std::size_t batch) {
      for (std::size_t i = batch * kRowsAtOnce; i < std::min((batch + 1) * kRowsAtOnce, ticks.size()); ++i) {
        const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), ticks[i].at.offset);
        if (address && ticks[i].role == TickRole::Sample) functions[i] = program.function_at(*address);
      }
    });
    auto last = times.end();
    for (std::size_t i = 0; i < ticks.size(); ++i) {
      if (ticks[i].role != TickRole::Sample) continue;
      if (last == times.end() || last->first != functions[i]) last = times.try_emplace(functions[i]).first;
      TimeSpent& time = last->second;
      time.samples += ticks[i].tally.count;
      time.share = std::min(time.share + catalogue.share_of(group.source, ticks[i].tally.weight), 1.0);
    }
  }
  return times;
}

Result<TimeByFunction> time_of_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::span<const FunctionId> functions) {
  ASSIGN_OR_RETURN(const Evidence evidence,
                   catalogue.evidence_in(code_of(build, program, functions), EvidenceDetail::SamplesOnly));
  return time_by_function(catalogue, evidence, program);
}

std::vector<SampledAddress> sampled_addresses(const Catalogue& catalogue, const Evidence& evidence,
                                              std::span<const LoadSegment> segments) {
  std::map<ElfAddress, SampledAddress> sums;
  for_each_sample_row(evidence, [&](const Source& source, const TickRow& tick) {
    const ElfAddress address = to_elf_address(segments, tick.at.offset).value_or(ElfAddress{});
    SampledAddress& sum = sums.try_emplace(address, SampledAddress{.address = address}).first->second;
    sum.samples = saturating_add(sum.samples, tick.tally.count);
    sum.cost += catalogue.amount_of(source, tick.tally.weight);
  });
  std::vector<SampledAddress> addresses;
  addresses.reserve(sums.size());
  for (const auto& [address, sum] : sums) addresses.push_back(sum);
  return addresses;
}

SourceMap source_of(DebugInfo& debug, std::span<const SampledAddress> addresses) {
  std::vector<Instruction> instructions;
  instructions.reserve(addresses.size());
  for (const SampledAddress& each : addresses) instructions.push_back({.address = each.address});
  return debug.map(instructions);
}

}  // namespace cfgprof
