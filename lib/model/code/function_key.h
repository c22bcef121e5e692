#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/code/address.h"
#include "model/code/module.h"
#include "model/profile/call_profile.h"

namespace cfgprof {

/// Identifies a function in URLs, as BUILD+0xADDRESS. It stays the same while the database grows.
struct FunctionKey {
  std::string build;
  ElfAddress address{};

  [[nodiscard]] std::string text() const;
  static std::optional<FunctionKey> parse(std::string_view text);

  friend auto operator<=>(const FunctionKey&, const FunctionKey&) = default;
};

/// The BUILD part of a `FunctionKey`.
std::string build_key(const Module& module);
inline FunctionKey function_key(const Module& module, ElfAddress address) { return {build_key(module), address}; }
/// `function` must have an address.
inline FunctionKey key_of(const FunctionName& function) {
  return function_key(function.module, function.address.value_or(ElfAddress{}));
}

}  // namespace cfgprof
