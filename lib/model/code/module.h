#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/code/architecture.h"

namespace cfgprof {

enum class ModuleKind : std::uint8_t {
  File,
  Vdso,
  Anonymous,  // code that no file holds, and that has no name
  Kernel,
  Unsampled,  // user-mode time that was counted, but could not be sampled
  Jit,        // code that a runtime compiled and named
};

/// One build of an executable or library, or a stand-in for code that has no file.
struct Module {
  /// Equal for two modules exactly if they are the same build. The `identity_from_*` functions make it.
  std::string identity;
  std::string path;      // where it was last seen
  std::string build_id;  // in hex; empty if it has none
  ModuleKind kind = ModuleKind::File;
  Architecture architecture = Architecture::Unknown;

  /// The last part of the path.
  [[nodiscard]] std::string_view name() const;
  /// Whether the module is identified only by its path, because its file has not been read or it has none.
  [[nodiscard]] bool is_provisional() const;
  friend bool operator==(const Module&, const Module&) = default;
};

/// Ignores trailing zeros, with which perf pads short build-ids.
std::string identity_from_build_id(std::string_view hex);
/// For a file with no build-id.
std::string identity_from_content(std::string_view hash_hex);
/// For code that is known by its name alone.
std::string identity_from_path(std::string_view path);

// Time that was counted and not sampled is a row at offset 0 of one of these, with a weight and a count of 0.

/// Every kernel, with its modules and BPF programs. Its functions are `NamedFunction`s.
Module kernel_module();
Module unsampled_module();

}  // namespace cfgprof
