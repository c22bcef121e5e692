#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/profile/frequency.h"
#include "output/formats/file_formats.h"

namespace cfgprof {
namespace {

/// The format has no escapes. Rust's array types and Java's signatures have semicolons, so those become colons.
std::string folded_frame_name(const std::string& name) {
  std::string text = name.empty() ? "[unnamed]" : printable(name);
  std::ranges::replace(text, ';', ':');
  return text;
}

}  // namespace

std::string folded_stacks(const CallTree& tree) {
  std::vector<std::string> names;
  names.reserve(tree.functions.size());
  for (const TreeFunction& function : tree.functions) names.push_back(folded_frame_name(function.name));

  std::map<std::string, double> costs;  // by text, since different functions can have one name
  std::string stack;
  std::vector<std::size_t> lengths;  // of each node's stack
  lengths.reserve(tree.nodes.size());
  for (const TreeNode& node : tree.nodes) {
    stack.resize(node.parent ? lengths[*node.parent] : 0);
    if (node.parent) stack += ';';
    stack += names[node.function];
    lengths.push_back(stack.size());
    if (node.self > 0) costs[stack] += node.self;
  }

  // It is the running sum that is rounded, so that the lines add up to the total.
  const double unit = tree.measure.is_time() ? 1000 : 1;
  double sum = 0;
  std::uint64_t written = 0;
  std::string text;
  while (!costs.empty()) {
    const auto line = costs.extract(costs.begin());
    sum += line.mapped();
    const std::uint64_t whole = Frequency::from_double(sum / unit).value();
    if (whole > written) fmt::format_to(std::back_inserter(text), "{} {}\n", line.key(), whole - written);
    written = whole;
  }
  return text;
}

}  // namespace cfgprof
