#include "model/code/module.h"

#include "base/files/path.h"

namespace cfgprof {
namespace {
constexpr std::string_view kProvisional = "path:";
}

std::string_view Module::name() const {
  if (kind != ModuleKind::File) return path;
  return file_name(path);
}

bool Module::is_provisional() const { return identity.starts_with(kProvisional); }

std::string identity_from_build_id(std::string_view hex) {
  while (hex.size() > 2 && hex.ends_with("00")) hex.remove_suffix(2);
  return std::string("build-id:").append(hex);
}

std::string identity_from_content(std::string_view hash_hex) { return std::string("content:").append(hash_hex); }

std::string identity_from_path(std::string_view path) { return std::string(kProvisional).append(path); }

Module kernel_module() {
  return {.identity = identity_from_path("[kernel]"), .path = "[kernel]", .kind = ModuleKind::Kernel};
}

Module unsampled_module() {
  return {.identity = identity_from_path("[unsampled]"), .path = "[unsampled]", .kind = ModuleKind::Unsampled};
}

}  // namespace cfgprof
