#include "model/code/function_key.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace cfgprof {

std::string FunctionKey::text() const { return fmt::format("{}+{:#x}", build, raw(address)); }

std::optional<FunctionKey> FunctionKey::parse(std::string_view text) {
  constexpr std::string_view kJoint = "+0x";
  const std::size_t joint = text.rfind(kJoint);
  if (joint == std::string_view::npos) return std::nullopt;
  std::uint64_t address = 0;
  const auto [end, error] = std::from_chars(text.begin() + joint + kJoint.size(), text.end(), address, 16);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return FunctionKey{std::string(text.substr(0, joint)), ElfAddress{address}};
}

std::string build_key(const Module& module) {
  // A build whose id another has too goes by its content. The id is whole, since BOLT changes only its last bit.
  const bool has_own_id = !module.build_id.empty() && module.identity == identity_from_build_id(module.build_id);
  return printable(has_own_id ? module.build_id : module.identity);
}

}  // namespace cfgprof
