#include "base/parallel.h"

#include <sched.h>

#include <atomic>
#include <thread>

namespace cfgprof {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  // Past this the serial parts dominate, and a report should not take over a large production host.
  constexpr std::size_t kMaxThreads = 8;
  cpu_set_t allowed;
  const std::size_t cpus = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : kMaxThreads;

  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> threads;
  for (std::size_t i = 1; i < std::min({cpus, count, kMaxThreads}); ++i) threads.emplace_back(take_work);
  take_work();
}

}  // namespace cfgprof
