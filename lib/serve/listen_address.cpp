#include "serve/listen_address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <memory>
#include <optional>

#include "base/text.h"
#include "base/text_fields.h"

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

std::optional<std::uint16_t> port_in(std::string_view text) { return parse_number<std::uint16_t>(text); }

std::optional<std::string> numeric_host(std::string_view host) {
  if (lower_case(host) == "localhost") return std::string(kLoopback);
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  std::string bare(is_ipv6 ? host.substr(1, host.size() - 2) : host);
  in6_addr address{};
  if (::inet_pton(is_ipv6 ? AF_INET6 : AF_INET, bare.c_str(), &address) != 1) return std::nullopt;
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
  const std::optional<std::string> host = numeric_host(parts.host.empty() ? kLoopback : parts.host);
  if (!host) return fail("the HOST '{}' is not an address, such as 127.0.0.1, [::1] or, for all, 0.0.0.0", parts.host);
  return ListenAddress{*host, *port};
}

Result<ListeningSocket> listen_on(const ListenAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
      code != 0) {
    return fail("cannot listen on {}: {}", address.url(), ::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> info(found, ::freeaddrinfo);
  FileDescriptor socket(::socket(info->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  const int no = 0;
  sockaddr_in6 bound{};  // has its port where sockaddr_in does
  socklen_t size = sizeof bound;
  if (!socket.is_open() || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      (info->ai_family == AF_INET6 && ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no) != 0) ||
      ::bind(socket.get(), info->ai_addr, info->ai_addrlen) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return fail_errno("cannot listen on {}", address.url());
  }
  return ListeningSocket{std::move(socket), {address.host, ntohs(bound.sin6_port)}};
}

bool is_loopback_authority(std::string_view host_header) {
  const Authority parts = split(host_header);
  const std::optional<std::string> host = numeric_host(parts.host);
  return (parts.port.empty() || port_in(parts.port)) && host && ListenAddress{*host}.is_loopback();
}

}  // namespace cfgprof
