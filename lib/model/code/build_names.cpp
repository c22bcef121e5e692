#include "model/code/build_names.h"

#include <string_view>

namespace cfgprof {

std::string id_of(const Module& module) {
  if (module.is_provisional()) return {};
  if (module.identity == identity_from_build_id(module.build_id)) return module.build_id;
  return module.identity.substr(module.identity.find(':') + 1);
}

BuildNames::BuildNames(std::span<const Module> modules) {
  constexpr std::size_t kDigits = 8;
  std::map<std::string_view, std::map<std::string, std::string>> ids_by_name;  // and then by identity
  for (const Module& module : modules) ids_by_name[module.name()][module.identity] = id_of(module);
  for (const auto& [name, ids] : ids_by_name) {
    if (ids.size() < 2) continue;
    std::map<std::string, unsigned> uses;
    for (const auto& [identity, id] : ids) ++uses[id.substr(0, kDigits)];
    unsigned unknown = 0;
    for (const auto& [identity, id] : ids) {
      // Ids that start alike are shown whole: BOLT changes only the last bit of a build-id.
      const std::string start = id.substr(0, kDigits);
      suffixes_[identity] = id.empty() ? "@unknown-" + std::to_string(++unknown) : '@' + (uses[start] > 1 ? id : start);
    }
  }
}

std::string BuildNames::suffix(const Module& module) const {
  const auto found = suffixes_.find(module.identity);
  return found == suffixes_.end() ? "" : found->second;
}

}  // namespace cfgprof
