#include "serve/peer_user.h"

#include <fmt/core.h>
#include <netinet/in.h>

#include <array>
#include <bit>
#include <fstream>
#include <sstream>

namespace cfgprof {
namespace {

/// The address and port of one end of a connection, as /proc/net/tcp and /proc/net/tcp6 print them.
struct Endpoint {
  std::string in_tcp;  // empty for IPv6
  std::string in_tcp6;
};

std::optional<Endpoint> endpoint_of(int socket, decltype(::getpeername)* name_of) {
  sockaddr_in6 six{};
  socklen_t size = sizeof six;
  if (name_of(socket, reinterpret_cast<sockaddr*>(&six), &size) != 0) return std::nullopt;
  if (six.sin6_family == AF_INET6) {
    const auto words = std::bit_cast<std::array<std::uint32_t, 4>>(six.sin6_addr);
    return Endpoint{
        {},
        fmt::format("{:08X}{:08X}{:08X}{:08X}:{:04X}", words[0], words[1], words[2], words[3], ntohs(six.sin6_port))};
  }
  // sockaddr_in has its address where sockaddr_in6 has its flow label. An IPv6 client sees it as ::ffff:ADDRESS.
  const std::string four = fmt::format("{:08X}:{:04X}", six.sin6_flowinfo, ntohs(six.sin6_port));
  return Endpoint{four, fmt::format("{:016X}{:08X}{}", 0, htonl(0xffff), four)};
}

std::optional<uid_t> owner_in(const char* table, const std::string& from, const std::string& to) {
  if (from.empty()) return std::nullopt;
  const std::string ends = fmt::format(": {} {} ", from, to);
  std::ifstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t found = line.find(ends);
    if (found == std::string::npos) continue;
    std::istringstream fields(line.substr(found + ends.size()));
    std::string skipped;
    uid_t user = 0;
    std::uint64_t inode = 0;
    fields >> skipped >> skipped >> skipped >> skipped >> user >> skipped >> inode;
    if (inode != 0) return user;  // a closed socket has none, and is listed as root's
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> peer_user(int socket) {
  const std::optional<Endpoint> peer = endpoint_of(socket, ::getpeername);
  const std::optional<Endpoint> own = endpoint_of(socket, ::getsockname);
  if (!peer || !own) return std::nullopt;
  constexpr int kMaxTries = 3;  // a table that changes while it is read may skip a line
  for (int tried = 0; tried < kMaxTries; ++tried) {
    if (const auto user = owner_in("/proc/self/net/tcp", peer->in_tcp, own->in_tcp)) return user;
    if (const auto user = owner_in("/proc/self/net/tcp6", peer->in_tcp6, own->in_tcp6)) return user;
  }
  return std::nullopt;
}

}  // namespace cfgprof
