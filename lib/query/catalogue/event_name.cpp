#include "query/catalogue/event_name.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::string_view kModifierLetters = "ukhigpsdwebrx";

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kEventAliases{{
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
}};

/// In `A/B/`, A is either a PMU with B its event, or an event with B its settings.
bool is_pmu_name(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames{"cpu", "cpu_core", "cpu_atom", "cpu_lowpower", "software"};
  return std::ranges::count(kNames, name) > 0 || name.starts_with("armv") || name.starts_with("apple_");
}

/// Keeps the terms that say what is counted, and drops those that say how it is sampled.
std::string counting_terms(std::string_view terms) {
  constexpr std::array<std::string_view, 6> kSettings{"period", "freq", "call-graph", "branch_type", "time", "inherit"};
  std::string kept;
  for (const std::string_view term : split_fields(terms, ",")) {
    if (std::ranges::count(kSettings, term.substr(0, term.find('='))) > 0) continue;
    kept.append(kept.empty() ? "" : ",").append(term);
  }
  return kept;
}

}  // namespace

EventName EventName::parse(std::string_view name) {
  EventName parts;
  std::string& base = parts.base;
  for (const unsigned char letter : name) base += static_cast<char>(std::tolower(letter));

  if (const std::size_t mark = base.find_last_of(":/");
      mark != std::string::npos && base.find_first_not_of(kModifierLetters, mark + 1) == std::string::npos) {
    parts.modifiers = base.substr(mark + 1);
    std::ranges::sort(parts.modifiers);
    base.resize(mark);
  }
  if (const std::size_t slash = base.find('/'); slash != std::string::npos) {
    const std::string head = base.substr(0, slash);
    const std::string terms = counting_terms(std::string_view(base).substr(slash + 1));
    if (is_pmu_name(head)) {
      parts.pmu = head;
      base = terms;
    } else {
      base = terms.empty() ? head : head + '/' + terms + '/';
    }
  }
  for (const auto& [alias, usual] : kEventAliases) {
    if (base == alias) base = usual;
  }
  return parts;
}

}  // namespace cfgprof
