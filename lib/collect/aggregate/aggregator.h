#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "collect/aggregate/jit_offsets.h"
#include "collect/kernel/kernel_names.h"
#include "collect/process/process_table.h"
#include "collect/stacks/stack_queue.h"
#include "model/evidence/batch.h"
#include "model/evidence/row_accumulator.h"

namespace cfgprof {

/// Why a whole sample was not kept. docs/reference/collecting/collection.md explains each.
enum class DropReason : std::uint8_t {
  Lost,
  Throttled,
  Malformed,
  Duplicate,
  Idle,
  UnknownProcess,
  NoMapping,
  UnknownEvent,
  Excluded,
  UnnamedPod
};
std::string_view name_of(DropReason reason);

/// Why a part of a sample was not kept. docs/reference/collecting/import.md explains each.
enum class BranchDropReason : std::uint8_t {
  ZeroEntry,
  WrongPath,
  DoubledNewest,
  Aborted,
  KernelEnd,
  NoMapping,
  AnonymousCode,
  BackwardRange,
  SplitRange,
  SampleAddress,
};

/// Gives a mapping its module. It is called once a batch for each mapping, at the first sample there.
using ModuleNamer = std::function<ModuleIndex(const Mapping& mapping, const RecordContext& sample)>;

/// Places an address in code without a file, if a runtime may yet name it.
using JitLocator = std::function<std::optional<CodeLocation>(RuntimeAddress, const RecordContext& sample, JitUse)>;

/// Turns samples into rows of evidence, grouped by source, origin and command.
class Aggregator {
 public:
  /// Every row gets `labels`. A `command` label among them replaces the processes' own names.
  Aggregator(ProcessTable& processes, ModuleNamer namer, Labels labels)
      : processes_(processes), namer_(std::move(namer)), labels_(std::move(labels)) {}
  Aggregator(const Aggregator&) = delete;
  Aggregator& operator=(const Aggregator&) = delete;

  /// Where a sample was taken: the labels of its unit, container and pod, or why the rules leave it out.
  struct Origin {
    Labels labels;
    std::optional<DropReason> left_out;

    friend auto operator<=>(const Origin&, const Origin&) = default;
  };
  /// All the labels that are particular to one process.
  struct Owner {
    Origin origin;
    std::string command;

    friend auto operator<=>(const Owner&, const Owner&) = default;
  };
  /// Applies to the samples that are added from now on.
  void set_origin(Origin origin) { origin_ = std::move(origin); }
  [[nodiscard]] bool is_excluding() const { return origin_.left_out.has_value(); }
  [[nodiscard]] const Origin& origin() const { return origin_; }

  /// Until this is called, the stacks of sources that have them are all cut.
  void unwind_with(StackTools tools) { stacks_.set_tools(std::move(tools)); }
  /// Unwinds the stacks that wait. `take` does so too, but a file can be opened only while its process or its path
  /// lasts.
  void unwind_waiting() { stacks_.unwind(totals_.stack_ends); }
  [[nodiscard]] const StackQueue& waiting_stacks() const { return stacks_; }
  [[nodiscard]] KernelNames& kernel_names() { return kernel_names_; }

  /// Adds the sample's tick and stack, weighing `sample.period`, or counts it as dropped and returns false. `traces` is
  /// 0 if its source has traces, but not at this tick.
  bool add_sample(const Source& source, const SampleRecord& sample, std::optional<std::uint16_t> flags,
                  std::uint64_t traces = 1);
  /// Adds the tick and stack alone, or returns why it cannot. The caller counts the sample, as kept or dropped.
  std::optional<DropReason> add_tick(const Source& source, const SampleRecord& sample,
                                     std::optional<std::uint16_t> flags, std::uint64_t traces = 1);
  /// Adds a row for time that was counted and not sampled. `kind` is `Kernel` or `Unsampled`.
  void add_counted(const Source& source, const Owner& owner, ModuleKind kind, Nanoseconds time);
  /// Adds a weightless row in a process's program, which tells readers that this build ran even if it has no samples.
  void add_program(const Source& source, const Process& process);
  void drop(DropReason reason, std::uint64_t count = 1);
  void drop_part(BranchDropReason reason) { ++dropped_parts_[static_cast<std::size_t>(reason)]; }

  void set_jit_locator(JitLocator locator) { jit_locator_ = std::move(locator); }
  /// Code without a file is all at offset 0, unless a runtime may name it: its addresses would mean nothing later.
  CodeLocation locate(const Mapping& mapping, RuntimeAddress address, const RecordContext& sample);
  std::optional<CodeLocation> locate_jit(RuntimeAddress address, const RecordContext& sample, JitUse use) {
    return jit_locator_ ? jit_locator_(address, sample, use) : std::nullopt;
  }
  const Process& process_of(const SampleRecord& sample) { return processes_.get(sample.context.pid); }
  RowAccumulator& rows_of(const Source& source, const Process& process);
  CollectionTotals& totals() { return totals_; }
  [[nodiscard]] std::size_t row_count() const;

  /// Ends the batch. Its window, modules and sources are left for the caller to fill in.
  Batch take();

 private:
  /// The entry of `rows_` that was used last. A sample's tick and its branches both need it, as the next sample often
  /// does.
  struct LastRows {
    const Source* source = nullptr;
    const Labels* origin = nullptr;
    std::string command;
    RowAccumulator* rows = nullptr;
  };

  RowAccumulator& rows_of(const Source& source, const Labels& origin, const std::string& command);
  void add_kernel_tick(const Source& source, const SampleRecord& sample);
  void add_stack(const Source& source, const SampleRecord& sample, StackQueue::Sampled sampled);

  static Mapping placeholder_for(const Module& module);

  Mapping kernel_ = placeholder_for(kernel_module());
  Mapping unsampled_ = placeholder_for(unsampled_module());
  ProcessTable& processes_;
  ModuleNamer namer_;
  JitLocator jit_locator_;
  Labels labels_;
  Origin origin_;
  std::map<Source, std::map<Labels, std::map<std::string, RowAccumulator>>> rows_;
  LastRows last_rows_;
  KernelNames kernel_names_;
  StackQueue stacks_{std::bind_front(&Aggregator::locate, this)};
  CollectionTotals totals_;
  std::array<std::uint64_t, static_cast<std::size_t>(BranchDropReason::SampleAddress) + 1> dropped_parts_{};
  std::set<std::pair<std::string, std::uint64_t>> added_programs_;  // by path and inode
  std::uint64_t batch_ = 1;
};

}  // namespace cfgprof
