#include "query/names/name_match.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "query/names/method_path.h"

namespace cfgprof {
namespace {

constexpr std::string_view kSeparators = ":. /";

/// "void ns::f<int>(int) const [clone .isra.0]" becomes "void ns::f".
std::string without_brackets(std::string_view name) {
  std::string bare;
  int depth = 0;
  char before = 0;
  for (const char each : name) {
    // Rust's `->` closes nothing.
    if (std::exchange(before, each) == '-' && each == '>' && depth > 0) continue;
    if (each == '(' || each == '<' || each == '[') ++depth;
    if (depth == 0) bare += each;
    if ((each == ')' || each == '>' || each == ']') && depth > 0) --depth;
  }
  if (bare.ends_with("::")) bare.resize(bare.size() - 2);  // of Rust's `f::<T>`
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

/// The function that a label in a listing refers to: "f" for "f.cold", "f() [clone .cold]", "f+0x1c" or
/// "f@@GLIBC_2.14".
std::string_view function_of_label(std::string_view label) {
  const auto cut_at = [&](std::string_view mark, std::string_view may_follow) {
    const std::size_t at = label.rfind(mark);
    if (at != 0 && at != std::string_view::npos &&
        label.find_first_not_of(may_follow, at + mark.size()) == std::string_view::npos) {
      label = label.substr(0, at);
    }
  };
  cut_at("+0x", "0123456789abcdef");
  cut_at("@@", "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789");
  cut_at("@got", "");
  for (const std::string_view part : {" [clone .cold", " [clone .warm"}) cut_at(part, ".0123456789]");
  for (const std::string_view part : {".cold", ".warm"}) cut_at(part, ".0123456789");
  return label;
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
  if (typed.empty() || !name.ends_with(typed)) return false;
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

/// Whether `typed` is the end of the name, with or without its type arguments.
bool ends_path(std::string_view name, std::string_view typed) {
  return ends_with_component(name, typed) || ends_with_component(without_brackets(name), typed);
}

/// Matches a name of Rust or Go as the source, or another tool, spells it.
bool fits_source_path(std::string_view name, std::string_view typed) {
  if (typed.find_first_of(":.") == std::string_view::npos) return false;
  if (constexpr std::string_view kOwnCrate = "crate::"; typed.starts_with(kOwnCrate))
    typed.remove_prefix(kOwnCrate.size());
  const std::string wanted = plain_rust_name(typed);
  // Most names of a large binary fail this quick test.
  const std::string bare = without_brackets(wanted);
  if (name.find(bare.substr(bare.find_last_of(kSeparators) + 1)) == std::string_view::npos) return false;
  const std::string plain = plain_rust_name(name);
  const MethodPath path = method_path_of(plain).value_or(MethodPath{plain, {}});
  if (const std::optional<MethodPath> parts = method_path_of(wanted)) {
    return ends_path(path.by_type, parts->by_type) &&
           (parts->by_trait.empty() || ends_path(path.by_trait, parts->by_trait));
  }
  return ends_path(path.by_type, wanted) || ends_path(path.by_trait, wanted);
}

}  // namespace

NameMatch match_name(std::string_view name, std::string_view typed) {
  if (name.empty() || typed.empty()) return NameMatch::None;
  if (name == typed) return NameMatch::Exact;
  const std::string bare = without_brackets(name);
  const std::string_view unqualified = name.substr(0, name.rfind(')') + 1);
  const std::string spaced = with_space_after_commas(typed);
  const std::string_view labelled = function_of_label(typed);
  for (const std::string_view form : {name, unqualified, without_parameters(name), std::string_view(bare)}) {
    if (ends_with_component(form, typed) || ends_with_component(form, spaced) || form == labelled)
      return NameMatch::Shortened;
  }

  if (fits_brief_name(name, typed)) return NameMatch::Shortened;
  // Go's stack traces write any type arguments so.
  if (typed.ends_with("[...]") && ends_with_component(bare, without_brackets(typed))) return NameMatch::AsInSource;
  if (fits_source_path(name, spaced)) return NameMatch::AsInSource;

  const std::string lower = lower_case(bare);
  const std::string wanted = lower_case(typed);
  if (ends_with_component(lower, wanted)) return NameMatch::OtherCase;
  const std::string_view last_component = std::string_view(lower).substr(lower.find_last_of(kSeparators) + 1);
  const bool similar = lower.find(wanted) != std::string::npos || is_misspelling(last_component, wanted) ||
                       is_misspelling(lower, wanted);
  return similar ? NameMatch::Similar : NameMatch::None;
}

}  // namespace cfgprof
