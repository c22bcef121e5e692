#pragma once

#include <sys/socket.h>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace cfgprof {

/// Shuts down each socket that is past its deadline. libmicrohttpd only limits how long a connection is idle, so a
/// client that sends or reads a byte at a time could otherwise hold its connection for ever. Thread-safe.
class ConnectionDeadlines {
 public:
  /// Replaces the socket's earlier deadline.
  void set(int socket, std::chrono::seconds from_now) {
    const std::scoped_lock lock(mutex_);
    deadlines_[socket] = std::chrono::steady_clock::now() + from_now;
  }

  /// Call this before the socket is closed, since its number may then be reused.
  void clear(int socket) {
    const std::scoped_lock lock(mutex_);
    deadlines_.erase(socket);
  }

 private:
  void watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
      for (const auto& [socket, deadline] : deadlines_) {
        if (deadline < std::chrono::steady_clock::now()) ::shutdown(socket, SHUT_RDWR);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::map<int, std::chrono::steady_clock::time_point> deadlines_;
  // Last, so that it ends before the members that it uses.
  std::jthread watcher_{[this](const std::stop_token& stop) { watch(stop); }};
};

}  // namespace cfgprof
