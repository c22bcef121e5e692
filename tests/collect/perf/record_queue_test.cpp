#include "collect/perf/record_queue.h"

#include <map>
#include <random>

#include "support/check.h"

namespace cfgprof::test {

TEST_CASE("records come out in order and stay whole, through however many releases they wait") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  RecordQueue queue;
  std::multimap<std::uint64_t, Bytes> waiting;
  std::vector<std::pair<ByteView, Bytes>> released;
  for (std::uint64_t now = 0; now < 2000; now += 10) {
    for (auto left = random() % 20; left > 0; --left) {
      const auto added =
          waiting.emplace(now + random() % 60, Bytes(1 + random() % 99, static_cast<std::uint8_t>(random())));
      queue.push(added->first, 0, added->second);
    }
    for (const auto& [view, bytes] : std::exchange(released, {})) REQUIRE(as_text(view) == as_text(bytes));

    queue.release_until(now, [&](std::uint32_t /*tag*/, ByteView record) {
      REQUIRE((!waiting.empty() && waiting.begin()->first <= now));
      released.emplace_back(record, waiting.extract(waiting.begin()).mapped());
    });
    REQUIRE(waiting.upper_bound(now) == waiting.begin());
    std::size_t size = 0;
    for (const auto& [time, bytes] : waiting) size += bytes.size();
    REQUIRE(queue.size_in_bytes() == size);
  }
}

}  // namespace cfgprof::test
