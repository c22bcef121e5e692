#include "serve/connection_deadlines.h"

#include <sys/socket.h>

namespace cfgprof {

ConnectionDeadlines::ConnectionDeadlines() : watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

void ConnectionDeadlines::set(int socket, std::chrono::seconds from_now) {
  const std::scoped_lock lock(mutex_);
  deadlines_[socket] = std::chrono::steady_clock::now() + from_now;
}

void ConnectionDeadlines::clear(int socket) {
  const std::scoped_lock lock(mutex_);
  deadlines_.erase(socket);
}

void ConnectionDeadlines::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
    for (const auto& [socket, deadline] : deadlines_) {
      if (deadline < std::chrono::steady_clock::now()) ::shutdown(socket, SHUT_RDWR);
    }
  }
}

}  // namespace cfgprof
