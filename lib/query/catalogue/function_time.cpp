#include "query/catalogue/function_time.h"

#include <algorithm>

namespace cfgprof {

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

}  // namespace cfgprof
