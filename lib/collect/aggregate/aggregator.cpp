#include "collect/aggregate/aggregator.h"

#include <array>
#include <utility>

#include "base/clocks.h"

namespace cfgprof {

std::string_view name_of(DropReason reason) {
  // Databases and metrics hold these names, so none may change.
  static constexpr std::array<std::string_view, static_cast<std::size_t>(DropReason::Excluded) + 1> kNames{
      "lost",       "throttled",     "malformed", "duplicate", "idle", "unknown-process",
      "no-mapping", "unknown-event", "excluded"};
  return kNames[static_cast<std::size_t>(reason)];
}

bool Aggregator::add_sample(const Source& source, const SampleRecord& sample, std::optional<std::uint16_t> flags) {
  if (const std::optional<DropReason> reason = add_tick(source, sample, flags)) {
    drop(*reason);
    return false;
  }
  ++totals_.kept;
  return true;
}

std::optional<DropReason> Aggregator::add_tick(const Source& source, const SampleRecord& sample,
                                               std::optional<std::uint16_t> flags) {
  // The kernel's idle threads have the id 0, and waiting is not CPU time.
  if (is_in_kernel(sample) && sample.context.pid == 0) return DropReason::Idle;
  if (origin_.excluded) return DropReason::Excluded;
  if (is_in_kernel(sample)) {
    add_kernel_tick(source, sample);
    return std::nullopt;
  }
  const Process& process = process_of(sample);
  const Mapping* mapping = process.space->find(sample.ip);
  if (mapping == nullptr && processes_.refresh(process.pid)) mapping = process.space->find(sample.ip);
  if (mapping == nullptr) return process.space->by_end().empty() ? DropReason::UnknownProcess : DropReason::NoMapping;

  TickRow tick{.at = locate(*mapping, sample.ip, sample.context),
               .flags = flags,
               .tally = {.count = 1, .traces = 1, .weight = static_cast<double>(sample.period)}};
  if (mapping->code->kind == ModuleKind::Anonymous && tick.at.offset == FileOffset{}) tick.flags.reset();
  rows_of(source, process).add(tick);
  return std::nullopt;
}

Mapping Aggregator::placeholder_for(const Module& module) {
  return {.code = std::make_shared<MappedCode>(MappedCode{.path = module.path, .kind = module.kind})};
}

void Aggregator::add_kernel_tick(const Source& source, const SampleRecord& sample) {
  const Process& process = process_of(sample);
  // Kernel threads have no mappings. Their names, such as kworker/u8:3-events, are cut so as to limit the labels.
  const bool is_kernel_thread = process.space->by_end().empty();
  const std::string command = is_kernel_thread ? process.command.substr(0, process.command.find('/')) : process.command;
  rows_of(source, origin_.labels, command)
      .add(TickRow{.at = locate(kernel_, kernel_.range.start, sample.context),
                   .tally = {.count = 1, .traces = 1, .weight = static_cast<double>(sample.period)}});
}

void Aggregator::add_counted(const Source& source, const Owner& owner, ModuleKind kind, Nanoseconds time) {
  if (time <= Nanoseconds::zero()) return;
  const Mapping& mapping = kind == ModuleKind::Kernel ? kernel_ : unsampled_;
  rows_of(source, owner.origin.labels, owner.command)
      .add(TickRow{.at = locate(mapping, mapping.range.start, {}),
                   .tally = {.weight = static_cast<double>(time.count())}});
}

void Aggregator::add_program(const Source& source, const Process& process) {
  // Each program is read and stored, and a test suite can run thousands.
  constexpr std::size_t kMaxPrograms = 64;
  if (process.space->by_end().empty() || added_programs_.size() >= kMaxPrograms) return;
  const Mapping& program = process.space->by_end().begin()->second;  // libraries are mapped above it
  const MappedCode& code = *program.code;
  if (code.kind != ModuleKind::File || !added_programs_.emplace(code.path, code.file.inode).second) return;
  const RecordContext now{
      .pid = process.pid, .tid = process.pid, .time = static_cast<std::uint64_t>(monotonic_time().count())};
  rows_of(source, process).add(TickRow{.at = locate(program, program.range.start, now), .role = TickRole::TraceStart});
}

void Aggregator::drop(DropReason reason, std::uint64_t count) {
  if (count == 0) return;
  std::uint64_t& dropped = totals_.dropped[std::string(name_of(reason))];
  dropped = saturating_add(dropped, count);
}

CodeLocation Aggregator::locate(const Mapping& mapping, RuntimeAddress address, const RecordContext& sample) {
  MappedCode& code = *mapping.code;
  const bool is_anonymous = code.kind == ModuleKind::Anonymous;
  if (const auto in_jit = is_anonymous ? locate_jit(address, sample, JitUse::Time) : std::nullopt) return *in_jit;
  if (std::exchange(code.named_in_batch, batch_) != batch_) code.module = namer_(mapping, sample);
  return {code.module, is_anonymous ? FileOffset{} : mapping.offset_of(address)};
}

RowAccumulator& Aggregator::rows_of(const Source& source, const Process& process) {
  return rows_of(source, origin_.labels, process.command);
}

RowAccumulator& Aggregator::rows_of(const Source& source, const Labels& origin, const std::string& command) {
  const auto fixed = labels_.find("command");
  return rows_[source][origin][fixed == labels_.end() ? command : fixed->second];
}

std::size_t Aggregator::row_count() const {
  std::size_t count = 0;
  for (const auto& [source, origins] : rows_) {
    for (const auto& [origin, commands] : origins) {
      for (const auto& [command, rows] : commands) count += rows.row_count();
    }
  }
  return count;
}

Batch Aggregator::take() {
  // Databases hold these names, so none may change.
  static constexpr std::array<std::string_view, std::tuple_size_v<decltype(dropped_parts_)>> kPartNames{
      "zero-entry", "wrong-path",     "doubled-newest", "aborted-transaction", "kernel-end",
      "no-mapping", "anonymous-code", "backward-range", "split-range",         "sample-address"};
  Batch batch{.totals = std::exchange(totals_, {})};
  for (std::size_t reason = 0; reason < kPartNames.size(); ++reason) {
    const std::uint64_t count = std::exchange(dropped_parts_[reason], 0);
    if (count != 0) batch.totals.dropped_branches[std::string(kPartNames[reason])] += count;
  }
  for (auto& [source, origins] : rows_) {
    for (auto& [origin, commands] : origins) {
      for (auto& [command, rows] : commands) {
        Labels labels = labels_;
        labels.insert(origin.begin(), origin.end());
        if (!command.empty()) labels["command"] = command;
        batch.evidence.groups.push_back(rows.take(source, std::move(labels)));
      }
    }
  }
  rows_.clear();
  ++batch_;
  return batch;
}

}  // namespace cfgprof
