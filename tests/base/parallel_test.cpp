#include "base/parallel.h"

#include <atomic>
#include <thread>

#include "base/semaphore.h"
#include "support/catch.h"

namespace cfgprof {

TEST_CASE("parallel work reaches every index once") {
  std::vector<int> visits(1000);
  parallel_for(visits.size(), [&](std::size_t index) { ++visits[index]; });
  CHECK(visits == std::vector(visits.size(), 1));
}

TEST_CASE("running out of memory on any thread reaches the caller") {
  const auto run_out = [](std::size_t /*index*/) { throw std::bad_alloc(); };
  CHECK_THROWS_AS(parallel_for(100, run_out), std::bad_alloc);
}

TEST_CASE("no more threads hold a semaphore at once than its count") {
  Semaphore slots(3);
  std::atomic<int> inside = 0;
  std::atomic<int> excesses = 0;
  const auto hold = [&] {
    for (int round = 0; round < 20; ++round) {
      const std::scoped_lock slot(slots);
      if (++inside > 3) ++excesses;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      --inside;
    }
  };
  std::vector<std::jthread> threads(12);
  for (std::jthread& thread : threads) thread = std::jthread(hold);
  threads.clear();
  CHECK(excesses == 0);
}

}  // namespace cfgprof
