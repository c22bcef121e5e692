#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "base/text.h"
#include "output/formats/file_formats.h"

namespace cfgprof {

std::string evidence_table(const RawBranches& branches) {
  struct Line {
    std::size_t module;
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t count;
  };
  std::vector<std::string> modules;
  std::vector<Line> lines;
  for (const auto& [path, counts] : branches) {
    for (const auto& [ends, count] : counts) lines.push_back({modules.size(), ends.first, ends.second, count});
    modules.push_back(printable(path));
  }
  std::ranges::stable_sort(lines, std::greater(), &Line::count);

  std::string text = "# module\tfrom\tto\tcount\n";
  for (const Line& line : lines) {
    fmt::format_to(std::back_inserter(text), "{}\t{:#x}\t{:#x}\t{}\n", modules[line.module], line.from, line.to,
                   line.count);
  }
  return text;
}

}  // namespace cfgprof
