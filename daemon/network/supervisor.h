#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "daemon/network/messages.h"

namespace cfgprof {

/// Keeps the network child running, from a thread of its own, so that nothing the child does can hold the collector up.
/// A child that ends or stops answering is replaced. The creating thread must have blocked the signals it handles.
/// Destroying it gives the child a few seconds to ship what is left.
class NetworkSupervisor {
 public:
  /// Starts, replaces or stops the child if the settings have changed.
  void configure(const NetworkSettings& settings);
  /// Sets the state that the next heartbeat sends to the child.
  void publish(CollectorState state);
  /// The CPU time of all network children and finished profile readers, updated once a second. Thread-safe.
  [[nodiscard]] Nanoseconds cpu_time() const { return cpu_time_; }

 private:
  void supervise(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Bytes encoded_settings_;  // empty if no child is needed
  CollectorState state_;
  std::atomic<Nanoseconds> cpu_time_{};
  std::jthread thread_;  // last, so that it stops before the rest is destroyed
};

}  // namespace cfgprof
