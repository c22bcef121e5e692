#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <system_error>

namespace cfgprof {

/// The layers at which a request to ClickHouse can fail. Each numbers its failures in its own way.
enum class Protocol : std::uint8_t {
  Curl,        // no answer came; a CURLcode
  Http,        // a proxy or another program answered; an HTTP status
  ClickHouse,  // the server refused the request; its exception code
};

/// Only its identity matters: `Error::message` has the words for the user.
struct ProtocolCategory final : std::error_category {
  [[nodiscard]] const char* name() const noexcept override { return "protocol"; }
  [[nodiscard]] std::string message(int value) const override { return std::to_string(value); }
};

/// A value for `Error::protocol_code`.
inline std::error_code protocol_code(Protocol protocol, int value) {
  static const std::array<ProtocolCategory, 3> kCategories{};
  return {value, kCategories.at(static_cast<std::size_t>(protocol))};
}

inline bool is_from(Protocol protocol, const std::error_code& code) {
  return code == protocol_code(protocol, code.value());
}

}  // namespace cfgprof
