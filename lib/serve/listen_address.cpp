#include "serve/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

namespace cfgprof {
namespace {

constexpr std::string_view kLoopback = "127.0.0.1";

struct Authority {
  std::string_view host;
  std::string_view port;
};

Authority split(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return {text, {}};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

std::optional<std::uint16_t> port_in(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end() ? std::optional(port) : std::nullopt;
}

std::optional<std::string> numeric(std::string_view host) {
  const auto same_letter = [](unsigned char typed, char lower) { return std::tolower(typed) == lower; };
  if (std::ranges::equal(host, std::string_view("localhost"), same_letter)) return std::string(kLoopback);
  const bool is_six = host.starts_with('[') && host.ends_with(']');
  std::string bare(is_six ? host.substr(1, host.size() - 2) : host);
  in6_addr address{};
  if (::inet_pton(is_six ? AF_INET6 : AF_INET, bare.c_str(), &address) != 1) return std::nullopt;
  return bare;
}

}  // namespace

std::string ListenAddress::url() const {
  return fmt::format("http://{}:{}/", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

bool ListenAddress::is_loopback() const { return host == "::1" || host.starts_with("127."); }

Result<ListenAddress> parse_listen_address(std::string_view text) {
  if (constexpr std::string_view kScheme = "http://"; text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  if (text.ends_with('/')) text.remove_suffix(1);
  const Authority parts = port_in(text) ? Authority{{}, text} : split(text);
  const std::optional<std::uint16_t> port = port_in(parts.port);
  if (!port) return fail("'{}' is not HOST:PORT with a port up to 65535, as in 127.0.0.1:8080 or [::1]:8080", text);
  const std::optional<std::string> host = numeric(parts.host.empty() ? kLoopback : parts.host);
  if (!host) return fail("the HOST '{}' is not an address, such as 127.0.0.1, [::1] or, for all, 0.0.0.0", parts.host);
  return ListenAddress{*host, *port};
}

bool is_loopback_authority(std::string_view host_header) {
  const Authority parts = split(host_header);
  const std::optional<std::string> host = numeric(parts.host);
  return (parts.port.empty() || port_in(parts.port)) && host && ListenAddress{*host}.is_loopback();
}

}  // namespace cfgprof
