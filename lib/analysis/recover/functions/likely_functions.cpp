#include "analysis/recover/functions/likely_functions.h"

#include <algorithm>

#include "binary/elf/go_table.h"
#include "binary/unwind/unwind_table.h"
#include "model/code/function_ranges.h"

namespace cfgprof {

Bytes list_likely_functions(const ElfImage& image) {
  const Isa* const isa = find_isa(image.architecture());
  if (isa == nullptr) return {};
  std::vector<ElfRange> stubs;  // one unwind entry covers all of a PLT
  for (const Section& section : image.sections()) {
    if (section.name.starts_with(".plt") || section.name == ".iplt") stubs.push_back(section.range);
  }
  FunctionRangeWriter out;
  const auto add = [&](ElfRange range) {
    const std::optional<FileOffset> start = to_file_offset(image.segments(), range.start);
    if (start && std::ranges::none_of(stubs, [&](ElfRange each) { return each.contains(range.start); }))
      out.add({*start, *start + range.size()});
  };
  for_each_unwind_entry(image, *isa, [&](const UnwindEntry& entry) { add(entry.range); });
  const std::optional<GoTable> go = GoTable::find(image, *isa);
  for (std::size_t i = 0; go && i < go->function_count(); ++i) add(go->range_of(i));
  return out.take();
}

}  // namespace cfgprof
