#pragma once

#include <array>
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

inline Module jit_module() {
  return {.identity = identity_from_path("[jit]"), .path = "[jit]", .kind = ModuleKind::Jit};
}

/// Those with an odd number have their bytes.
inline NamedFunction named_function(std::uint64_t number) {
  const std::string name = fmt::format("function {}", number);
  if (number % 2 == 0) return {function_slot(name), name, nullptr};
  const CompiledCode code{
      {0x90, static_cast<std::uint8_t>(number), 0xc3}, {"a.js", "b.js"}, {{0, 1, 7, 2}, {2, 0, 300, 0}}};
  return {function_slot(name, code.bytes), name, std::make_shared<CompiledCode>(code)};
}

inline RunName daemon_run(std::string name = "run") { return {std::move(name), "cfgprofd", "host"}; }

/// Adds a tick, and if it is a sample its stack. Its callers are in `build(0)`.
inline void add_with_stack(std::mt19937_64& random, const Source& source, const TickRow& tick, RowAccumulator& sums) {
  sums.add(tick);
  if (tick.role != TickRole::Sample) return;
  std::vector<CodeLocation> code{tick.at};
  const bool is_sampled = tick.tally.count != 0;
  for (auto left = is_sampled ? random() % 3 : 0; left > 0; --left)
    code.push_back({module_index(1), FileOffset{random() % 2}});
  const bool is_truncated = is_sampled && random() % 4 == 0;
  const char* const thread = random() % 2 == 0 ? "main" : "worker";
  StackAccumulator& stacks = sums.stacks();
  stacks.add(source.has_stacks ? stacks.stack(thread, is_truncated, code) : stacks.thread(thread), tick.tally.count,
             tick.tally.weight);
}

/// A batch with `rows` rows of each kind, among `places` offsets of build `number`. Weights are exact as floats. By
/// default half of the batches cover the kernel, with time that was counted and, in some, with samples. Those have
/// stacks and named functions, and the others only threads.
inline Batch random_batch(std::mt19937_64& random, Timestamp start, int rows = 5, std::uint64_t places = 4,
                          int number = 1, std::optional<bool> covers_kernel = std::nullopt) {
  using namespace std::chrono_literals;
  const auto offset = [&] { return FileOffset{random() % places}; };
  const auto tally = [&] { return Tally{1 + (random() % 999), random() % 99, static_cast<double>(random() % 64)}; };
  Source source{.event = "cpu-clock", .covers_kernel = covers_kernel.value_or(random() % 2 == 0)};
  source.has_stacks = source.covers_kernel;
  Evidence evidence{.modules = {build(number), build(0), kernel_module(), unsampled_module(), jit_module()}};
  RowAccumulator sums;
  for (int i = 0; i < rows; ++i) {
    sums.add(BranchRow{{module_index(0), offset()}, {module_index(random() % 2), offset()}, tally(), random() % 9});
    sums.add(RangeRow{module_index(0), offset(), offset(), tally()});
    TickRow tick{.at = {module_index(0), offset()}, .role = static_cast<TickRole>(i % 3), .tally = tally()};
    if (random() % 2 == 0) tick.flags = random() % 3;
    add_with_stack(random, source, tick, sums);
  }
  if (source.covers_kernel) {
    const auto counted = [&] { return Tally{.weight = static_cast<double>(1 + (random() % 64))}; };
    add_with_stack(random, source,
                   {.at = {module_index(2), FileOffset{0}}, .tally = random() % 4 == 0 ? tally() : counted()}, sums);
    add_with_stack(random, source, {.at = {module_index(3), FileOffset{0}}, .tally = counted()}, sums);
    for (const ModuleIndex module : {module_index(2), module_index(4)}) {
      const NamedFunction function = named_function(module == module_index(2) ? 2 * (random() % 4) : random() % 8);
      evidence.functions[module] = {function};
      add_with_stack(random, source, {.at = {module, offset_in_slot(function.start, random() % 3)}, .tally = tally()},
                     sums);
    }
  }
  const Labels labels{{"command", random() % 2 == 0 ? "a" : "b"}};
  evidence.groups.push_back(sums.take(source, labels));
  return {.window = {start, start + 10s},
          .evidence = std::move(evidence),
          .totals = {.kept = 10,
                     .dropped = {{labels.at("command"), 1}},
                     .stack_ends = {{"whole", 9}, {"too-deep", 1}},
                     .profiled_cpu = 1s,
                     .added_cpu = 1ms}};
}

/// One sample in `build(1)`, which `caller` had called.
inline Batch batch_with_caller(const Module& caller, Timestamp start) {
  const CodeLocation at{module_index(0), FileOffset{1}};
  RowAccumulator sums;
  sums.add(TickRow{.at = at, .tally = {1, 0, 8}});
  sums.stacks().add(sums.stacks().stack("main", false, std::array{at, CodeLocation{module_index(1), FileOffset{2}}}), 1,
                    8);
  return {.window = {start, start + std::chrono::seconds(10)},
          .evidence = {{build(1), caller}, {sums.take({.event = "cpu-clock", .has_stacks = true}, {})}},
          .totals = {.kept = 1}};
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

/// The stacks, with the functions of their modules.
inline Evidence stacks_and_functions(EvidenceReader& reader, const Selection& selection = {}) {
  Evidence evidence = must(reader.stacks(selection));
  for (std::size_t module = 0; module < evidence.modules.size(); ++module) {
    evidence.functions[module_index(module)] = must(reader.named_functions({}, evidence.modules[module].identity));
  }
  return evidence;
}

}  // namespace cfgprof::test
