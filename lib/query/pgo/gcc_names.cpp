#include "query/pgo/gcc_names.h"

#include <fmt/format.h>

#include <functional>

#include "binary/elf/demangle.h"

namespace cfgprof {

std::string compiled_variant(const std::string& linkage_name) {
  constexpr int kMaxTries = 32;
  if (!linkage_name.starts_with("_Z")) return linkage_name;
  int tries = 0;
  for (std::size_t at = 0; tries < kMaxTries && (at = linkage_name.find('4', at + 1)) != std::string::npos;) {
    const std::string_view before = std::string_view(linkage_name).substr(0, at);
    const bool is_inherited = before.ends_with("CI");
    if (!is_inherited && !before.ends_with('C') && !before.ends_with('D')) continue;
    ++tries;
    // The same letters occur in identifiers, and in the names of types that are local to a constructor. Only the
    // function's own variant can end a name, and be changed with no effect on how that name reads.
    const std::string_view stem = before.substr(0, is_inherited ? at - 1 : at);
    if (demangle(fmt::format("{}4Ev", stem)) != demangle(fmt::format("{}2Ev", stem))) continue;
    return std::string(linkage_name).replace(at, 1, "2");
  }
  return linkage_name;
}

std::string namesake_in_file(const std::string& name, const std::string& file) {
  return fmt::format("{}.lto_priv.{}", name, std::hash<std::string>()(file));
}

}  // namespace cfgprof
