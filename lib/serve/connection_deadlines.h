#pragma once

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
  ConnectionDeadlines();

  /// Replaces the socket's earlier deadline.
  void set(int socket, std::chrono::seconds from_now);
  /// Call this before the socket is closed, since its number may then be reused.
  void clear(int socket);

 private:
  void watch(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::map<int, std::chrono::steady_clock::time_point> deadlines_;
  std::jthread watcher_;  // last, so that it ends before the members that it uses
};

}  // namespace cfgprof
