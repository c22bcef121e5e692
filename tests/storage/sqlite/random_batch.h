#pragma once

#include <optional>
#include <random>

#include "model/evidence/row_accumulator.h"
#include "storage/evidence_reader.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"

namespace cfgprof::test {

constexpr Timestamp kMidnight{std::chrono::seconds(1'769'817'600)};  // 2026-01-31, UTC

inline Module build(int number) {
  return {.identity = fmt::format("build-id:{}", number),
          .path = fmt::format("/bin/{}", number),
          .architecture = number % 2 == 0 ? Architecture::X86_64 : Architecture::AArch64};
}

inline RunName daemon_run(std::string name = "run") { return {std::move(name), "cfgprofd", "host"}; }

/// A batch with `rows` rows of each kind, among `places` offsets of build `number`. Weights are exact as floats. By
/// default half of the batches cover the kernel, with time that was counted and, in some, with samples.
inline Batch random_batch(std::mt19937_64& random, Timestamp start, int rows = 5, std::uint64_t places = 4,
                          int number = 1, std::optional<bool> covers_kernel = std::nullopt) {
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
  const Source source{.event = "cpu-clock", .covers_kernel = covers_kernel.value_or(random() % 2 == 0)};
  if (source.covers_kernel) {
    const auto counted = [&] { return Tally{.weight = static_cast<double>(1 + (random() % 64))}; };
    sums.add(TickRow{.at = {module_index(2), FileOffset{0}}, .tally = random() % 4 == 0 ? tally() : counted()});
    sums.add(TickRow{.at = {module_index(3), FileOffset{0}}, .tally = counted()});
  }
  const Labels labels{{"command", random() % 2 == 0 ? "a" : "b"}};
  return {.window = {start, start + 10s},
          .evidence = {{build(number), build(0), kernel_module(), unsampled_module()}, {sums.take(source, labels)}},
          .totals = {.kept = 10, .dropped = {{labels.at("command"), 1}}, .profiled_cpu = 1s, .added_cpu = 1ms}};
}

/// The rows of `kernel_module()`, then those of `unsampled_module()`.
inline std::vector<EvidenceGroup> counted_time(EvidenceReader& reader) {
  std::vector<EvidenceGroup> groups;
  for (const Module& module : {kernel_module(), unsampled_module()}) {
    const Evidence evidence = must(reader.evidence({}, module.identity, EvidenceDetail::SamplesOnly));
    groups.insert(groups.end(), evidence.groups.begin(), evidence.groups.end());
  }
  return groups;
}

}  // namespace cfgprof::test
