#pragma once

#include <cstdint>
#include <system_error>

namespace cfgprof {

/// The layers at which a request to ClickHouse can fail. Each numbers its failures in its own way.
enum class Protocol : std::uint8_t {
  Curl,        // no answer came; a CURLcode
  Http,        // a proxy or another program answered; an HTTP status
  ClickHouse,  // the server refused the request; its exception code
};

/// A value for `Error::protocol_code`.
std::error_code protocol_code(Protocol protocol, int value);
bool is_from(Protocol protocol, const std::error_code& code);

}  // namespace cfgprof
