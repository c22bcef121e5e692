#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "daemon/network/collector_state.h"
#include "daemon/network/settings.h"

namespace cfgprof {

/// Keeps the network child running, from a thread of its own, so that nothing the child does can hold the collector up.
/// A child that ends or stops answering is replaced. The creating thread must have blocked the signals that it wants.
class NetworkSupervisor {
 public:
  NetworkSupervisor() = default;
  NetworkSupervisor(const NetworkSupervisor&) = delete;
  NetworkSupervisor& operator=(const NetworkSupervisor&) = delete;
  /// Gives the child a few seconds to ship what is left.
  ~NetworkSupervisor();

  /// The child is replaced if these differ from its own.
  void configure(const NetworkSettings& settings);
  void publish(CollectorState state);
  /// Of all its children so far, and of theirs that have ended. It advances once a second. Any thread may ask.
  [[nodiscard]] Nanoseconds cpu_time() const { return cpu_time_; }

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  Bytes wanted_;  // the child's settings; empty if none is needed
  CollectorState state_;
  bool stopping_ = false;
  std::atomic<Nanoseconds> cpu_time_{};
  std::thread thread_;
};

}  // namespace cfgprof
