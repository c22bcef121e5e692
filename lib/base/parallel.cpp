#include "base/parallel.h"

#include <sched.h>

#include <atomic>
#include <future>

namespace cfgprof {
namespace {

// Beyond 8 threads the serial parts dominate, and a report should not take over a large production host.
std::atomic<std::size_t> max_threads = 8;

std::size_t usable_threads() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return max_threads;
  return std::min<std::size_t>(CPU_COUNT(&allowed), max_threads);
}

}  // namespace

void disable_parallelism() { max_threads = 1; }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  const std::size_t threads = std::min(usable_threads(), count);
  std::vector<std::future<void>> workers;
  // With both launch policies, work whose thread cannot start is deferred instead of throwing.
  for (std::size_t i = 1; i < threads; ++i) {
    workers.push_back(std::async(std::launch::async | std::launch::deferred, take_work));
  }
  take_work();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace cfgprof
