#include "storage/clickhouse/protocol_code.h"

#include <array>
#include <string>

namespace cfgprof {
namespace {

/// Only its identity matters: `Error::message` has the words for the user.
struct ProtocolCategory final : std::error_category {
  [[nodiscard]] const char* name() const noexcept override { return "protocol"; }
  [[nodiscard]] std::string message(int value) const override { return std::to_string(value); }
};

const std::error_category& category_of(Protocol protocol) {
  static const std::array<ProtocolCategory, 3> kCategories{};
  return kCategories.at(static_cast<std::size_t>(protocol));
}

}  // namespace

std::error_code protocol_code(Protocol protocol, int value) { return {value, category_of(protocol)}; }

bool is_from(Protocol protocol, const std::error_code& code) { return code.category() == category_of(protocol); }

}  // namespace cfgprof
