#include "query/flame/tree_search.h"

#include <algorithm>
#include <set>

#include "base/number_text.h"
#include "base/text.h"
#include "query/names/function_search.h"
#include "query/names/jit_name.h"
#include "query/names/name_match.h"

namespace cfgprof {
namespace {

bool is_jit_frame(const CallTree& tree, const TreeFunction& function) {
  return function.binary && tree.binaries[*function.binary].kind == ModuleKind::Jit;
}

bool starts_at_typed_address(const CallTree& tree, const TreeFunction& function, std::string_view typed) {
  return function.binary && function.address && !function.is_inlined &&
         address_in(tree.binaries[*function.binary].name(), typed) == function.address &&
         fits_name_before_address(function.name, typed);
}

/// A line for each of the first few names.
std::string lines_of_names(const CallTree& tree, std::span<const FunctionTotal> functions) {
  constexpr std::size_t kMaxNames = 15;
  constexpr std::size_t kNameColumns = 200;
  std::set<std::string_view> names;
  std::string text;
  for (const FunctionTotal& each : functions) {
    const std::string& name = tree.functions[each.function].name;
    if (!names.insert(name).second || names.size() > kMaxNames) continue;
    text += fmt::format("\n  {:>6}  {}", percent(share_of(each.total, tree.total)),
                        shortened(printable(name), kNameColumns));
  }
  if (names.size() > kMaxNames) text += fmt::format("\n  and {} more", names.size() - kMaxNames);
  return text;
}

/// `wanted` is the function that starts at the typed address. Without one, the address may still be a frame's name.
NameMatch match_address(const TreeFunction& function, const TreeFunction* wanted, std::string_view typed) {
  const bool matches =
      wanted == nullptr ? function.name == typed : function.name == wanted->name && function.binary == wanted->binary;
  return matches ? NameMatch::Exact : NameMatch::None;
}

}  // namespace

std::vector<FunctionTotal> totals_by_function(const CallTree& tree) {
  std::vector<FunctionTotal> totals(tree.functions.size());
  for (std::uint32_t i = 0; i < totals.size(); ++i) totals[i].function = i;
  std::vector<std::uint32_t> path;
  std::vector<std::uint32_t> times_on_path(tree.functions.size());
  for (std::uint32_t i = 0; i < tree.nodes.size(); ++i) {
    const TreeNode& node = tree.nodes[i];
    for (; !path.empty() && path.back() != node.parent; path.pop_back())
      --times_on_path[tree.nodes[path.back()].function];
    if (times_on_path[node.function]++ == 0) totals[node.function].total += node.total;
    path.push_back(i);
  }
  std::ranges::stable_sort(totals, std::greater(), &FunctionTotal::total);
  return totals;
}

std::string family_of(const CallTree& tree, const TreeFunction& function) {
  if (!is_jit_frame(tree, function)) return function.name;
  const JitName name = split_jit_name(function.name);
  return fmt::format("{}{}{}", name.function, name.place.empty() ? "" : " ", name.place);
}

bool is_address_in_tree(const CallTree& tree, std::string_view typed) {
  return lower_case(typed).find("0x") != std::string::npos &&
         std::ranges::any_of(tree.binaries,
                             [&](const Module& each) { return address_in(each.name(), typed).has_value(); });
}

Result<std::vector<std::uint32_t>> find_in_tree(const CallTree& tree, const std::string& typed) {
  const std::vector<FunctionTotal> totals = totals_by_function(tree);
  const auto function_of = [&](const FunctionTotal& each) -> const TreeFunction& {
    return tree.functions[each.function];
  };
  const bool is_address = is_address_in_tree(tree, typed);
  const auto addressed = std::ranges::find_if(totals, [&](const FunctionTotal& each) {
    return is_address && starts_at_typed_address(tree, function_of(each), typed);
  });
  const TreeFunction* const wanted = addressed == totals.end() ? nullptr : &function_of(*addressed);
  const auto match_of = [&](const TreeFunction& function) {
    if (is_address) return match_address(function, wanted, typed);
    return (is_jit_frame(tree, function) ? match_jit_name : match_name)(function.name, typed);
  };

  NameMatch best = NameMatch::Similar;
  std::vector<FunctionTotal> matches;
  for (const FunctionTotal& each : totals) {
    const NameMatch match = match_of(function_of(each));
    if (match > best) continue;
    if (match < std::exchange(best, match)) matches.clear();
    matches.push_back(each);
  }
  if (matches.empty()) {
    return fail("no sampled stack has a function called '{}'; `cfgprof top --inclusive` lists those that are in one",
                printable(typed));
  }
  if (best == NameMatch::Similar) {
    return fail("no sampled stack has a function called '{}'; did you mean one of these?{}", printable(typed),
                lines_of_names(tree, matches));
  }
  const TreeFunction& first = function_of(matches.front());
  const std::string family = family_of(tree, first);
  const auto is_of_family = [&](const FunctionTotal& each) { return family_of(tree, function_of(each)) == family; };
  if (!std::ranges::all_of(matches, is_of_family)) {
    return fail("'{}' names several functions; give one of these in full:{}", printable(typed),
                lines_of_names(tree, matches));
  }
  std::vector<std::uint32_t> found;
  for (const FunctionTotal& each : totals) {
    if (is_of_family(each) && (wanted == nullptr || function_of(each).binary == first.binary))
      found.push_back(each.function);
  }
  return found;
}

}  // namespace cfgprof
