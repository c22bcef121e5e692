#include "query/names/name_match.h"

#include <algorithm>

#include "base/text.h"

namespace cfgprof {
namespace {

constexpr std::string_view kSeparators = ":. /";

/// "void ns::f<int>(int) const [clone .isra.0]" becomes "void ns::f".
std::string without_brackets(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (const char each : name) {
    if (each == '(' || each == '<' || each == '[') ++depth;
    if (depth == 0) bare += each;
    if ((each == ')' || each == '>' || each == ']') && depth > 0) --depth;
  }
  while (bare.ends_with(' ') || bare.ends_with(" const")) bare.resize(bare.rfind(' '));
  for (const std::string_view clone : {".isra", ".constprop", ".part", ".lto_priv", ".llvm."}) {
    bare.resize(std::min(bare.size(), bare.find(clone)));
  }
  return bare;
}

/// Keeps the other brackets: "f<int>(int) const" becomes "f<int>", and "operator()(int)" becomes "operator()".
std::string_view without_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t end = name.rfind(')') + 1; end > 0; --end) {
    if (name[end - 1] == ')') ++depth;
    if (name[end - 1] == '(' && --depth == 0) return name.substr(0, end - 1);
  }
  return name;
}

/// A cold part is drawn with its function, so "f.cold" and "f.cold.1" mean "f".
std::string_view without_cold_suffix(std::string_view name) {
  constexpr std::string_view kCold = ".cold";
  const std::size_t cold = name.rfind(kCold);
  if (cold == 0 || cold == std::string_view::npos) return name;
  return name.find_first_not_of(".0123456789", cold + kCold.size()) == std::string_view::npos ? name.substr(0, cold)
                                                                                              : name;
}

/// Puts a space after each comma, as the demangler does.
std::string with_space_after_commas(std::string_view typed) {
  std::string spaced;
  for (const char each : typed) {
    if (spaced.ends_with(',') && each != ' ') spaced += ' ';
    spaced += each;
  }
  return spaced;
}

bool ends_with_component(std::string_view name, std::string_view typed) {
  if (!name.ends_with(typed)) return false;
  name.remove_suffix(typed.size());
  return name.empty() || kSeparators.find(name.back()) != std::string_view::npos;
}

/// Matches a name copied from a table, where "…" stands for the text that was cut.
bool fits_brief_name(std::string_view name, std::string_view typed) {
  constexpr std::string_view kGap = "…";
  if (typed.find(kGap) == std::string_view::npos) return false;
  for (std::size_t gap = typed.find(kGap); gap != std::string_view::npos; gap = typed.find(kGap)) {
    const std::size_t found = name.find(typed.substr(0, gap));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + gap);
    typed.remove_prefix(gap + kGap.size());
  }
  return name.ends_with(typed);
}

}  // namespace

NameMatch match_name(std::string_view name, std::string_view typed) {
  if (name.empty() || typed.empty()) return NameMatch::None;
  if (name == typed) return NameMatch::Exact;
  const std::string bare = without_brackets(name);
  const std::string_view unqualified = name.substr(0, name.rfind(')') + 1);
  const std::string spaced = with_space_after_commas(typed);
  for (const std::string_view form : {name, unqualified, without_parameters(name), std::string_view(bare)}) {
    if (ends_with_component(form, typed) || ends_with_component(form, spaced) || form == without_cold_suffix(typed))
      return NameMatch::Shortened;
  }

  if (fits_brief_name(name, typed)) return NameMatch::Shortened;

  const std::string lower = lower_case(bare);
  const std::string wanted = lower_case(typed);
  if (ends_with_component(lower, wanted)) return NameMatch::OtherCase;
  const std::string_view last_component = std::string_view(lower).substr(lower.find_last_of(kSeparators) + 1);
  const bool similar = lower.find(wanted) != std::string::npos || is_misspelling(last_component, wanted) ||
                       is_misspelling(lower, wanted);
  return similar ? NameMatch::Similar : NameMatch::None;
}

}  // namespace cfgprof
