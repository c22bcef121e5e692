#include "collect/aggregate/aggregator.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/clocks.h"
#include "collect/stacks/call_chains.h"

namespace cfgprof {

std::string_view name_of(DropReason reason) {
  // Databases and metrics hold these names, so none may change.
  static constexpr std::array<std::string_view, static_cast<std::size_t>(DropReason::UnnamedPod) + 1> kNames{
      "lost",       "throttled",     "malformed", "duplicate",  "idle", "unknown-process",
      "no-mapping", "unknown-event", "excluded",  "unnamed-pod"};
  return kNames[static_cast<std::size_t>(reason)];
}

bool Aggregator::add_sample(const Source& source, const SampleRecord& sample, std::optional<std::uint16_t> flags,
                            std::uint64_t traces) {
  if (const std::optional<DropReason> reason = add_tick(source, sample, flags, traces)) {
    drop(*reason);
    return false;
  }
  ++totals_.kept;
  return true;
}

std::optional<DropReason> Aggregator::add_tick(const Source& source, const SampleRecord& sample,
                                               std::optional<std::uint16_t> flags, std::uint64_t traces) {
  // The kernel's idle threads have the id 0, and waiting is not CPU time.
  if (is_in_kernel(sample) && sample.context.pid == 0) return DropReason::Idle;
  if (origin_.left_out) return origin_.left_out;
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
               .tally = {.count = 1, .traces = traces, .weight = static_cast<double>(sample.period)}};
  if (mapping->code->kind == ModuleKind::Anonymous && tick.at.offset == FileOffset{}) tick.flags.reset();
  RowAccumulator& rows = rows_of(source, process);
  rows.add(tick);
  add_stack(source, sample, {&rows.stacks(), processes_.thread_name(process.pid, sample.context.tid), {tick.at}});
  return std::nullopt;
}

Mapping Aggregator::placeholder_for(const Module& module) {
  return {.code = std::make_shared<MappedCode>(MappedCode{.path = module.path, .kind = module.kind})};
}

void Aggregator::add_kernel_tick(const Source& source, const SampleRecord& sample) {
  const Process& process = process_of(sample);
  // The names of kernel threads, such as kworker/u8:3-events, are cut so as to limit the labels.
  const bool is_kernel_thread = process.is_kernel_thread();
  const std::string command = is_kernel_thread ? process.command.substr(0, process.command.find('/')) : process.command;
  const bool is_own_kernel = sample.mode == CpuMode::Kernel;  // and not a guest's
  const CodeLocation at{locate(kernel_, kernel_.range.start, sample.context).module,
                        is_own_kernel ? kernel_names_.offset_of(sample.ip) : FileOffset{}};
  RowAccumulator& rows = rows_of(source, origin_.labels, command);
  rows.add(TickRow{.at = at, .tally = {.count = 1, .traces = 1, .weight = static_cast<double>(sample.period)}});

  // The kernel's frames have no lines to tell them apart by, so those of one function are one.
  std::vector<CodeLocation> frames{{at.module, slot_holding(at.offset)}};
  for (const RuntimeAddress caller : is_own_kernel ? kernel_callers_of(sample) : std::vector<RuntimeAddress>()) {
    const FileOffset function = slot_holding(kernel_names_.offset_of(caller));
    if (function != FileOffset{} || frames.back().offset != FileOffset{}) frames.push_back({at.module, function});
  }
  static const std::array kThreadStarts{function_slot("ret_from_fork"), function_slot("ret_from_fork_asm")};
  const bool is_whole = is_kernel_thread && std::ranges::count(kThreadStarts, frames.back().offset) != 0;
  add_stack(source, sample,
            {&rows.stacks(), is_kernel_thread ? command : processes_.thread_name(process.pid, sample.context.tid),
             std::move(frames), is_whole});
}

void Aggregator::add_stack(const Source& source, const SampleRecord& sample, StackQueue::Sampled sampled) {
  if (!source.has_stacks) {
    sampled.tree->add(sampled.tree->thread(sampled.thread), 1, static_cast<double>(sample.period));
    return;
  }
  stacks_.add(std::move(sampled), sample, process_of(sample));
  if (stacks_.is_full()) unwind_waiting();
}

void Aggregator::add_counted(const Source& source, const Owner& owner, ModuleKind kind, Nanoseconds time) {
  if (time <= Nanoseconds::zero()) return;
  const Mapping& mapping = kind == ModuleKind::Kernel ? kernel_ : unsampled_;
  const CodeLocation at = locate(mapping, mapping.range.start, {});
  const auto weight = static_cast<double>(time.count());
  RowAccumulator& rows = rows_of(source, owner.origin.labels, owner.command);
  rows.add(TickRow{.at = at, .tally = {.weight = weight}});
  StackAccumulator& tree = rows.stacks();
  const StackAccumulator::FrameId thread = tree.thread(owner.command);
  tree.add(source.has_stacks ? tree.child(thread, FrameKind::Code, at) : thread, 0, weight);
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
  LastRows& last = last_rows_;
  if (last.rows != nullptr && last.command == command && *last.source == source && *last.origin == origin)
    return *last.rows;
  const auto fixed = labels_.find("command");
  auto& [known_source, origins] = *rows_.try_emplace(source).first;
  auto& [known_origin, commands] = *origins.try_emplace(origin).first;
  last = {&known_source, &known_origin, command, &commands[fixed == labels_.end() ? command : fixed->second]};
  return *last.rows;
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
  unwind_waiting();
  last_rows_ = {};
  Batch batch{.totals = std::exchange(totals_, {})};
  if (std::vector<NamedFunction> functions = kernel_names_.take_used(); !functions.empty()) {
    batch.evidence.functions[kernel_.code->module] = std::move(functions);
  }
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
