#pragma once

#include <map>
#include <span>
#include <string>

#include "model/code/module.h"

namespace cfgprof {

/// The id by which `--binary` selects a module: its build-id, or else its content hash. Empty for a provisional module.
std::string id_of(const Module& module);
/// The start of that id, as messages show it.
inline std::string short_id_of(const Module& module) { return id_of(module).substr(0, 12); }

/// Whether the module is `[kernel]` or `[unsampled]`, which hold only time and have no code.
inline bool is_time_only(const Module& module) {
  return module.kind == ModuleKind::Kernel || module.kind == ModuleKind::Unsampled;
}

/// Gives distinct display names to builds that share a file name.
class BuildNames {
 public:
  BuildNames() = default;
  explicit BuildNames(std::span<const Module> modules);

  /// "@" and the start of the module's id, if another build has the same file name; otherwise empty.
  [[nodiscard]] std::string suffix(const Module& module) const;
  /// The display name, such as "app" or "app@ab12cd34".
  [[nodiscard]] std::string operator()(const Module& module) const {
    return std::string(module.name()) + suffix(module);
  }

 private:
  std::map<std::string, std::string> suffixes_;  // by identity
};

}  // namespace cfgprof
