#include "collect/replay/replay.h"

#include <algorithm>
#include <deque>
#include <future>
#include <unordered_map>

#include "base/bytes/byte_reader.h"
#include "collect/aggregate/branch_stack.h"
#include "collect/perf/attr.h"
#include "collect/perf/record_queue.h"
#include "collect/replay/helper_thread.h"
#include "collect/replay/recorded_code.h"
#include "collect/replay/recorded_source.h"

namespace cfgprof {
namespace {

// The bytes that may wait to be put in time order. perf's rounds show when records are complete, and a large machine
// has large rounds.
constexpr std::size_t kMaxWaitingWithoutRounds = std::size_t{32} << 20;
constexpr std::size_t kMaxWaitingWithRounds = std::size_t{256} << 20;
constexpr std::size_t kMinBytesForThread = std::size_t{4} << 20;
constexpr std::uint64_t kSamplesBetweenChecks = 256;

/// Time order jumps between the records of different rings, which defeats the hardware prefetcher.
void prefetch(ByteView record) {
  for (std::size_t at = 0; at < std::min<std::size_t>(record.size(), 1024); at += 64) __builtin_prefetch(&record[at]);
}

/// Passes a recording's records to a process table, but delays the exits. An exiting thread is still sampled after its
/// exit is recorded, and its branch stack then holds the last of its own code.
class LateExits {
 public:
  explicit LateExits(ProcessTable& processes) : processes_(processes) {}

  void apply(const Record& record) {
    constexpr std::size_t kMaxHeld = 1024;
    if (const auto* exit = std::get_if<ExitRecord>(&record)) {
      if (position_by_thread_.try_emplace(exit->tid, exits_).second) held_.emplace(exits_++, *exit);
      if (held_.size() > kMaxHeld) release(held_.begin()->second.tid);
      return;
    }
    // The thread id is in use again: by a new thread, or by the one that takes the main thread's place in an exec.
    if (const auto* fork = std::get_if<ForkRecord>(&record)) release(fork->tid);
    if (const auto* comm = std::get_if<CommRecord>(&record)) release(comm->tid);
    processes_.apply(record);
  }

 private:
  void release(pid_t tid) {
    if (const auto place = position_by_thread_.extract(tid)) processes_.apply(held_.extract(place.mapped()).mapped());
  }

  ProcessTable& processes_;
  std::map<std::uint64_t, ExitRecord> held_;  // oldest first
  std::unordered_map<pid_t, std::uint64_t> position_by_thread_;
  std::uint64_t exits_ = 0;
};

/// One replay. The caller's thread reads records and puts them in order, while another thread aggregates those that
/// were last released.
class Replay {
 public:
  Replay(DataReader& reader, const ReplayOptions& options)
      : reader_(reader),
        options_(options),
        aggregator_(
            processes_, [this](const Mapping& mapping, const RecordContext&) { return modules_.module_of(mapping); },
            options.labels) {
    aggregator_.set_jit_locator([this](RuntimeAddress address, const RecordContext& sample, JitUse use) {
      return modules_.locate_jit(processes_.get(sample.pid), address, sample.time, use);
    });
  }

  Result<Replayed> run() {
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<DataRecord> record, reader_.next());
      if (!record) break;
      RETURN_IF_ERROR(accept(*record));
    }
    RETURN_IF_ERROR(release_until(UINT64_MAX));
    RETURN_IF_ERROR(counting_.get());
    result_.samples += unknown_event_samples_;
    aggregator_.drop(DropReason::UnknownEvent, unknown_event_samples_);

    // Where it can, perf ends a recording by repeating each event's losses as lost samples.
    const bool repeats = (reader_.description().events().front().layout.read_format & PERF_FORMAT_LOST) != 0;
    aggregator_.drop(DropReason::Lost,
                     repeats ? std::max(lost_records_, lost_samples_) : saturating_add(lost_records_, lost_samples_));
    result_.last_batch = aggregator_.take();
    result_.modules = modules_.identified(reader_.description());
    return std::move(result_);
  }

 private:
  /// A copy of what the counting thread needs, since the reader's description can grow meanwhile.
  struct Event {
    RecordLayout layout;
    const Source* source = nullptr;
    Source* final_source = nullptr;
    std::optional<std::string_view> unusable_stacks;
    std::uint64_t assumed_period = 1;
    const Isa* flags_isa = nullptr;  // set if its samples' condition flags are used
    bool asked_for_kernel = false;   // if not, a late interrupt can still land there
  };

  struct Released {
    const Event* event;
    ByteView bytes;
  };

  Result<> accept(const DataRecord& record) {
    if (record.bytes.empty()) {
      max_waiting_ = kMaxWaitingWithRounds;
      const std::uint64_t safe = std::exchange(end_of_last_round_, queue_.latest());
      if (queue_.size_in_bytes() >= kMinBytesForThread) return release_until(safe);
    } else if (!record.event) {
      ++unknown_event_samples_;
    } else {
      queue_.push(record.time.value_or(queue_.latest()), static_cast<std::uint32_t>(*record.event), record.bytes);
      if (queue_.size_in_bytes() > max_waiting_) return release_until(queue_.median_time());
    }
    return {};
  }

  /// Starts counting the records up to `time`.
  Result<> release_until(std::uint64_t time) {
    if (counting_.valid()) RETURN_IF_ERROR(counting_.get());
    if (options_.heartbeat) options_.heartbeat();
    released_.clear();
    queue_.release_until(time, [this](std::uint32_t position, ByteView bytes) {
      released_.push_back({&event_at(position, bytes), bytes});
    });
    counting_ = helper_.start([this] { return count_released(); });
    return {};
  }

  Result<> count_released() {
    for (std::size_t place = 0; place < released_.size(); ++place) {
      if (place + 1 < released_.size()) prefetch(released_[place + 1].bytes);
      const auto [event, bytes] = released_[place];
      const Result<Record> record = decode_record(event->layout, bytes);
      if (!record) return Failure(record.error());
      if (const auto* sample = std::get_if<SampleRecord>(&*record)) {
        RETURN_IF_ERROR(add_sample(*event, *sample));
      } else if (const auto* lost = std::get_if<LostRecord>(&*record)) {
        std::uint64_t& count = lost->samples_only ? lost_samples_ : lost_records_;
        count = saturating_add(count, lost->count);
      } else if (const auto* symbol = std::get_if<KernelSymbolRecord>(&*record)) {
        aggregator_.kernel_names().apply(*symbol);
      } else {
        if (const auto* map = std::get_if<MapRecord>(&*record)) code_.on_map(*map);
        tasks_.apply(*record);
      }
    }
    return {};
  }

  /// The event at a position in the description. It gets its source at its first sample.
  const Event& event_at(std::size_t position, ByteView record) {
    while (position >= events_.size()) events_.push_back({reader_.description().events()[events_.size()].layout});
    Event& event = events_[position];
    if (event.source != nullptr || ByteReader(record).read<std::uint32_t>("type") != PERF_RECORD_SAMPLE) return event;

    const DataDescription& description = reader_.description();
    code_.describe(description);
    const RecordedEvent& recorded = description.events()[position];
    const Source source = plain_source_of(recorded, description.cpu_id);
    auto& [provisional, final_source] = *result_.sources.try_emplace(source, source).first;
    event = {.layout = recorded.layout,
             .source = &provisional,
             .final_source = &final_source,
             .unusable_stacks = unusable_stack_reason(recorded.layout.branch_sample_type),
             .asked_for_kernel = recorded.attr.exclude_kernel == 0};
    if (source.kind == SourceKind::Timer) {
      event.flags_isa = find_isa(architecture_named(description.architecture));
      if (recorded.attr.freq != 0) {
        event.assumed_period = std::nano::den / std::clamp<std::uint64_t>(recorded.attr.sample_freq, 1, std::nano::den);
      }
    }
    return event;
  }

  Result<> add_sample(const Event& event, SampleRecord sample) {
    if (sample.period == 0) sample.period = event.assumed_period;
    if (sample.mode == CpuMode::Kernel && event.asked_for_kernel) code_.on_kernel_sample();
    if (const std::uint64_t time = sample.context.time; time != 0 && time != UINT64_MAX) {
      result_.first_time = result_.first_time == 0 ? time : std::min(result_.first_time, time);
      result_.last_time = std::max(result_.last_time, time);
    }
    if (event.asked_for_kernel && is_in_kernel(sample) && sample.context.pid != 0)
      event.final_source->covers_kernel = true;
    const bool has_branches = !sample.branches.empty() && !sample.branches_are_calls;
    if (has_branches && !event.unusable_stacks) {
      update_from_stack(sample.branches, *event.final_source);
      add_branch_sample(*event.source, sample, aggregator_, AnonymousBranches::Keep);
    } else {
      aggregator_.add_sample(*event.source, sample,
                             event.flags_isa != nullptr ? condition_flags_of(sample, *event.flags_isa) : std::nullopt);
      if (has_branches && event.unusable_stacks) {
        aggregator_.totals().dropped_branches[std::string(*event.unusable_stacks)] += sample.branches.size();
      }
    }
    if (++result_.samples % kSamplesBetweenChecks != 0 || aggregator_.row_count() < options_.max_rows) return {};
    return options_.overflow(aggregator_.take());
  }

  /// Updates a source from a branch stack. An event's attributes say what was asked for; only its stacks show what the
  /// hardware gave.
  static void update_from_stack(std::span<const BranchEntry> stack, Source& source) {
    if (source.reports_mispredictions) return;
    for (const BranchEntry& entry : stack) {
      if (raw(entry.from) == 0 && raw(entry.to) == 0) continue;
      source.kind = SourceKind::Hardware;
      // Without a misprediction bit, as with BRS, every entry looks predicted.
      if (entry.mispredicted()) source.reports_mispredictions = true;
    }
  }

  DataReader& reader_;
  const ReplayOptions& options_;
  RecordQueue queue_;
  std::size_t max_waiting_ = kMaxWaitingWithoutRounds;
  std::uint64_t end_of_last_round_ = 0;
  std::uint64_t unknown_event_samples_ = 0;

  // The counting thread owns these while it runs.
  std::vector<Released> released_;
  ProcessTable processes_;
  LateExits tasks_{processes_};
  RecordedModules modules_;
  Aggregator aggregator_;
  RecordedCode code_{options_, modules_, aggregator_};
  std::deque<Event> events_;
  std::uint64_t lost_records_ = 0;
  std::uint64_t lost_samples_ = 0;
  Replayed result_;
  std::future<Result<>> counting_;
  HelperThread helper_;  // last, so that it is waited for before the rest is destroyed
};

}  // namespace

Result<Replayed> replay(DataReader& reader, const ReplayOptions& options) { return Replay(reader, options).run(); }

}  // namespace cfgprof
