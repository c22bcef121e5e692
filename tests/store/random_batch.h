#pragma once

#include <random>

#include "model/row_accumulator.h"
#include "store/sqlite_writer.h"

namespace cfgprof::test {

constexpr Timestamp kMidnight{std::chrono::seconds(1'769'817'600)};  // 2026-01-31, UTC

inline Module build(int number) {
  return {.identity = fmt::format("build-id:{}", number), .path = fmt::format("/bin/{}", number)};
}

inline RunName daemon_run(std::string name = "run") { return {std::move(name), "cfgprofd", "host"}; }

/// `rows` of each kind, among `places` offsets of build `number`. Weights are exact as floats.
inline Batch random_batch(std::mt19937_64& random, Timestamp start, int rows = 5, std::uint64_t places = 4,
                          int number = 1) {
  using namespace std::chrono_literals;
  const auto offset = [&] { return FileOffset{random() % places}; };
  const auto tally = [&] { return Tally{1 + (random() % 999), random() % 99, static_cast<double>(random() % 64)}; };
  RowAccumulator sums;
  for (int i = 0; i < rows; ++i) {
    sums.add(BranchRow{{module_index(0), offset()}, {module_index(random() % 2), offset()}, tally(), random() % 9});
    sums.add(RangeRow{module_index(0), offset(), offset(), tally()});
    TickRow tick{.at = {module_index(0), offset()}, .role = static_cast<TickRole>(i % 3), .tally = tally()};
    if (random() % 2 == 0) tick.flags = random() % 3;
    sums.add(tick);
  }
  const Labels labels{{"command", random() % 2 == 0 ? "a" : "b"}};
  return {.window = {start, start + 10s},
          .evidence = {{build(number), build(0)}, {sums.take({.event = "cpu-clock"}, labels)}},
          .totals = {.kept = 10, .dropped = {{labels.at("command"), 1}}, .profiled_cpu = 1s, .added_cpu = 1ms}};
}

}  // namespace cfgprof::test
