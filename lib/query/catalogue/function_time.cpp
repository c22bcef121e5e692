#include "query/catalogue/function_time.h"

#include <algorithm>

namespace cfgprof {

std::string_view placeholder_name(const Module& module) {
  if (module.kind == ModuleKind::Anonymous) return "[anonymous code]";
  if (module.kind == ModuleKind::Kernel) return "[kernel]";
  if (module.kind == ModuleKind::Unsampled) return "[unsampled]";
  return "[unknown code]";
}

CodePart code_of(const StoredBuild& build, const Program& program, std::span<const FunctionId> functions) {
  std::vector<FileRange> ranges;
  for (const FunctionId function : functions) {
    for (const ElfRange range : program.parts_of(function)) {
      const std::optional<FileOffset> start = to_file_offset(program.image().segments(), range.start);
      if (start) ranges.push_back({*start, *start + range.size()});
    }
  }
  std::ranges::sort(ranges, {}, &FileRange::start);
  CodePart part{.identity = build.summary.module.identity};
  for (const FileRange range : ranges) {
    if (part.ranges.empty() || part.ranges.back().end < range.start) part.ranges.push_back(range);
    part.ranges.back().end = std::max(part.ranges.back().end, range.end);
  }
  return part;
}

TimeByFunction time_by_function(const Catalogue& catalogue, const Evidence& evidence, const Program& program) {
  TimeByFunction times;
  for_each_sample_row(evidence, [&](const Source& source, const TickRow& tick) {
    const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), tick.at.offset);
    TimeSpent& time = times[address ? program.function_at(*address) : std::nullopt];
    time.samples += tick.tally.count;
    time.share = std::min(time.share + catalogue.share_of(source, tick.tally.weight), 1.0);
  });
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
