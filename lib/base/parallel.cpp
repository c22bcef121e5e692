#include "base/parallel.h"

#include <sched.h>

#include <atomic>
#include <future>

namespace cfgprof {
namespace {

// Past 8 the serial parts dominate, and a report should not take over a large production host.
std::atomic<std::size_t> most_threads = 8;

std::size_t usable_threads() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return most_threads;
  return std::min<std::size_t>(CPU_COUNT(&allowed), most_threads);
}

}  // namespace

void forgo_threads() { most_threads = 1; }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  const std::size_t threads = std::min(usable_threads(), count);
  std::vector<std::future<void>> helpers;
  // With both policies, a thread that cannot be started is no error.
  for (std::size_t i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_work));
  }
  take_work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace cfgprof
