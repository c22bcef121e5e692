#include "model/code/function_key.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/text_fields.h"

namespace cfgprof {

std::string FunctionKey::text() const { return fmt::format("{}+{:#x}", build, raw(address)); }

std::optional<FunctionKey> FunctionKey::parse(std::string_view text) {
  constexpr std::string_view kSeparator = "+0x";
  const std::size_t separator = text.rfind(kSeparator);
  if (separator == std::string_view::npos) return std::nullopt;
  const auto address = parse_number<std::uint64_t>(text.substr(separator + kSeparator.size()), 16);
  if (!address) return std::nullopt;
  return FunctionKey{std::string(text.substr(0, separator)), ElfAddress{*address}};
}

std::string build_key(const Module& module) {
  // A build that shares its build-id with another is identified by its content hash. The id is not shortened, since
  // BOLT changes only its last bit.
  const bool has_own_id = !module.build_id.empty() && module.identity == identity_from_build_id(module.build_id);
  return printable(has_own_id ? module.build_id : module.identity);
}

}  // namespace cfgprof
