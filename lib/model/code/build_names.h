#pragma once

#include <map>
#include <span>
#include <string>

#include "model/code/module.h"

namespace cfgprof {

/// What `--binary` selects it by: the build-id, or the hash that stands in for it. Empty for a provisional module.
std::string id_of(const Module& module);

/// Whether it stands for time alone, as `[kernel]` and `[unsampled]` do, and for no code of a program.
inline bool is_time_only(const Module& module) {
  return module.kind == ModuleKind::Kernel || module.kind == ModuleKind::Unsampled;
}

/// Tells apart the builds that share a file name.
class BuildNames {
 public:
  BuildNames() = default;
  explicit BuildNames(std::span<const Module> modules);

  /// "@" and the start of its id, if another build has its name; otherwise empty.
  [[nodiscard]] std::string suffix(const Module& module) const;
  /// As "app", or "app@ab12cd34".
  [[nodiscard]] std::string operator()(const Module& module) const {
    return std::string(module.name()) + suffix(module);
  }

 private:
  std::map<std::string, std::string> suffixes_;  // by identity
};

}  // namespace cfgprof
