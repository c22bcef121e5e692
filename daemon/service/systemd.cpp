#include "daemon/service/systemd.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "base/files/file.h"
#include "base/process/environment.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

/// Zero if the variable is not set.
std::int64_t number_from_systemd(const char* variable) {
  return parse_number<std::int64_t>(environment(variable)).value_or(0);
}

}  // namespace

void notify_systemd(std::string_view state) {
  const std::string path = environment("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() > sizeof address.sun_path) return;
  path.copy(static_cast<char*>(address.sun_path), path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';  // an abstract address
  const FileDescriptor sender(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ::sendto(sender.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::optional<std::chrono::microseconds> watchdog_limit() {
  const std::int64_t limit = number_from_systemd("WATCHDOG_USEC");
  const std::int64_t watched = number_from_systemd("WATCHDOG_PID");
  if (limit <= 0 || (watched != 0 && watched != ::getpid())) return std::nullopt;
  return std::chrono::microseconds(limit);
}

}  // namespace cfgprof
