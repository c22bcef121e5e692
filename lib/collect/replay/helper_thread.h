#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/result.h"

namespace cfgprof {

/// Runs one job at a time beside its owner. A new thread for each job would often start on the owner's CPU, and with
/// cold caches.
class HelperThread {
 public:
  HelperThread() {
    try {
      thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `start` then does the work itself
    }
  }

  /// The result of the last job must have been taken.
  std::future<Result<>> start(std::function<Result<>()> job) {
    if (!thread_.joinable()) return std::async(std::launch::deferred, std::move(job));
    const std::scoped_lock lock(mutex_);
    job_ = Job(std::move(job));
    has_job_.notify_one();
    return job_.get_future();
  }

 private:
  using Job = std::packaged_task<Result<>()>;

  void serve(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); has_job_.wait(lock, stop, [&] { return job_.valid(); }); lock.lock()) {
      Job job = std::move(job_);
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_job_;
  Job job_;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

}  // namespace cfgprof
