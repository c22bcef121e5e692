#include "query/names/jit_name.h"

#include <algorithm>
#include <optional>

namespace cfgprof {
namespace {

/// V8 writes KIND:[TIER]NAME PLACE. Both the name, as in `get size`, and the place can have spaces.
std::optional<JitName> split_v8_name(std::string_view name) {
  for (const std::string_view kind : {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"}) {
    if (!name.starts_with(kind)) continue;
    name.remove_prefix(std::min(name.find_first_not_of("~^+*'", kind.size()), name.size()));
    const std::size_t space = std::min({name.find(" /"), name.find(" file:"), name.rfind(' '), name.size()});
    return JitName{name.substr(0, space), name.substr(std::min(space + 1, name.size()))};
  }
  return std::nullopt;
}

}  // namespace

JitName split_jit_name(std::string_view name) {
  if (const std::optional<JitName> parts = split_v8_name(name)) return *parts;
  if (constexpr std::string_view kPython = "py::"; name.starts_with(kPython)) {
    name.remove_prefix(kPython.size());
    const std::size_t colon = std::min(name.find(':'), name.size());
    return {name.substr(0, colon), name.substr(std::min(colon + 1, name.size()))};
  }
  // .NET appends the tier, as in `void App::Run()[OptimizedTier1]`.
  const std::size_t tier = name.ends_with(']') ? name.rfind(")[") : std::string_view::npos;
  return {tier == std::string_view::npos ? name : name.substr(0, tier + 1), {}};
}

NameMatch match_jit_name(std::string_view name, std::string_view typed) {
  const JitName parts = split_jit_name(name);
  const std::string_view without_place = name.substr(0, parts.function.data() + parts.function.size() - name.data());
  const NameMatch of_part = without_place == typed ? NameMatch::Shortened : match_name(parts.function, typed);
  return std::min(match_name(name, typed), std::max(of_part, NameMatch::Shortened));
}

}  // namespace cfgprof
