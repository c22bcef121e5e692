#include "analysis/derive/line_counts.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/profile/count.h"

namespace cfgprof {
namespace {

std::optional<std::uint32_t> own_file(const FunctionProfile& function) {
  const SourcePosition* at = function.source.innermost(function.cfg.block(function.cfg.entry).first_instruction);
  while (at != nullptr && at->inlined_at) at = function.source.caller_of(*at);
  return at != nullptr ? std::optional(at->file) : std::nullopt;
}

}  // namespace

std::vector<SourceLine> count_lines(const FunctionProfile& function) {
  using Place = std::pair<std::uint32_t, std::uint32_t>;  // a file and a line
  const SourceMap& source = function.source;
  std::map<std::pair<Place, std::optional<std::uint32_t>>, Count> copies;
  std::map<Place, SourceLine> lines;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    const std::size_t end = block.first_instruction + block.instruction_count;
    for (std::size_t i = block.first_instruction; i < end; ++i) {
      for (const SourcePosition* at = source.innermost(i); at != nullptr; at = source.caller_of(*at)) {
        if (at->line == 0) continue;
        copies[{{at->file, at->line}, at->inlined_at}].raise_to(Count::of(function.blocks[index]));
      }
    }
    const SourcePosition* jump = source.innermost(end - 1);
    if (block.end == BlockEnd::ConditionalJump && jump != nullptr && jump->line != 0) {
      lines[{jump->file, jump->line}].conditions.push_back(block_id(index));
    }
  }
  for (const auto& [copy, count] : copies) {
    SourceLine& line = lines[copy.first];
    std::tie(line.file, line.number) = copy.first;
    Count sum{line.count.value_or(Frequency()), line.count_interval};
    sum += count;
    line.count = sum.value;
    line.count_interval = sum.interval;
  }

  std::vector<SourceLine> ordered;
  ordered.reserve(lines.size());
  for (auto& [place, line] : lines) ordered.push_back(std::move(line));
  std::ranges::stable_partition(ordered,
                                [own = own_file(function)](const SourceLine& line) { return line.file == own; });
  return ordered;
}

}  // namespace cfgprof
