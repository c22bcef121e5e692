#include "collect/replay.h"

#include <algorithm>

#include "collect/branch_stack.h"
#include "collect/late_exits.h"
#include "collect/record_queue.h"
#include "perf/attr.h"
#include "perf/recorded_source.h"

namespace cfgprof {
namespace {

// How much may wait to be put in time order. Rounds tell when it is safe to go on, and a large machine's are large.
constexpr std::size_t kMostWaitingWithoutRounds = std::size_t{32} << 20;
constexpr std::size_t kMostWaitingWithRounds = std::size_t{256} << 20;
constexpr std::uint64_t kSamplesBetweenChecks = 256;

class Replay {
 public:
  Replay(DataReader& reader, const ReplayOptions& options)
      : reader_(reader), options_(options), aggregator_(processes_, modules_, options.labels) {}

  Result<Replayed> run() {
    while (status_) {
      ASSIGN_OR_RETURN(const std::optional<DataRecord> record, reader_.next());
      if (!record) break;
      accept(*record);
    }
    release_until(UINT64_MAX);
    RETURN_IF_ERROR(status_);

    // Where it can, perf ends a recording by repeating each event's losses as lost samples.
    const bool repeats = (reader_.description().events().front().layout.read_format & PERF_FORMAT_LOST) != 0;
    result_.lost = repeats ? std::max(lost_records_, lost_samples_) : saturating_add(lost_records_, lost_samples_);
    aggregator_.drop(DropReason::Lost, result_.lost);
    result_.last_batch = aggregator_.take();
    result_.modules = modules_.identified(reader_.description());
    return std::move(result_);
  }

 private:
  struct Event {
    const Source* source = nullptr;  // null until its first sample
    Source* settled = nullptr;
    std::optional<std::string_view> unusable_stacks;
    std::uint64_t assumed_period = 1;
    bool has_x86_flags = false;
  };

  void accept(const DataRecord& record) {
    if (record.bytes.empty()) {
      most_waiting_ = kMostWaitingWithRounds;
      release_until(std::exchange(end_of_last_round_, queue_.latest()));
    } else if (!record.event) {
      ++result_.samples;
      aggregator_.drop(DropReason::UnknownEvent);
    } else {
      queue_.push(record.time.value_or(queue_.latest()), static_cast<std::uint32_t>(*record.event), record.bytes);
      if (queue_.size_in_bytes() > most_waiting_) release_until(queue_.median_time());
    }
  }

  void release_until(std::uint64_t time) {
    queue_.release_until(time, [this](std::uint32_t event, ByteView bytes) {
      if (!status_) return;
      const Record record = decode_record(reader_.description().events()[event].layout, bytes).value_or(Record());
      if (const auto* sample = std::get_if<SampleRecord>(&record)) {
        add_sample(event_at(event), *sample);
      } else if (const auto* lost = std::get_if<LostRecord>(&record)) {
        std::uint64_t& count = lost->samples_only ? lost_samples_ : lost_records_;
        count = saturating_add(count, lost->count);
      } else {
        tasks_.apply(record);
      }
    });
  }

  const Event& event_at(std::size_t position) {
    if (position >= events_.size()) events_.resize(position + 1);
    Event& event = events_[position];
    if (event.source != nullptr) return event;

    const DataDescription& description = reader_.description();
    const RecordedEvent& recorded = description.events()[position];
    const Source source = plain_source_of(recorded, description.cpu_id);
    auto& [provisional, settled] = *result_.sources.try_emplace(source, source).first;
    event = {.source = &provisional,
             .settled = &settled,
             .unusable_stacks = unusable_stack_reason(recorded.layout.branch_sample_type)};
    if (source.kind == SourceKind::Timer) {
      event.has_x86_flags = description.architecture == "x86_64";
      if (recorded.attr.freq != 0) {
        event.assumed_period = std::nano::den / std::clamp<std::uint64_t>(recorded.attr.sample_freq, 1, std::nano::den);
      }
    }
    return event;
  }

  void add_sample(const Event& event, SampleRecord sample) {
    if (sample.period == 0) sample.period = event.assumed_period;
    if (const std::uint64_t time = sample.context.time; time != 0 && time != UINT64_MAX) {
      result_.first_time = result_.first_time == 0 ? time : std::min(result_.first_time, time);
      result_.last_time = std::max(result_.last_time, time);
    }
    if (!sample.branches.empty() && !event.unusable_stacks) {
      learn_from(sample.branches, *event.settled);
      add_branch_sample(*event.source, sample, aggregator_, AnonymousBranches::Keep);
    } else {
      aggregator_.add_sample(*event.source, sample, event.has_x86_flags ? x86_condition_flags(sample) : std::nullopt);
      if (!sample.branches.empty() && event.unusable_stacks) {
        aggregator_.totals().dropped_branches[std::string(*event.unusable_stacks)] += sample.branches.size();
      }
    }
    if (++result_.samples % kSamplesBetweenChecks != 0) return;
    if (options_.heartbeat) options_.heartbeat();
    if (aggregator_.row_count() >= options_.most_rows) status_ = options_.overflow(aggregator_.take());
  }

  /// An event's attributes say what was asked for; only its stacks say what the hardware gave.
  static void learn_from(std::span<const BranchEntry> stack, Source& source) {
    if (source.reports_mispredictions) return;
    for (const BranchEntry& entry : stack) {
      if (raw(entry.from) == 0 && raw(entry.to) == 0) continue;
      source.kind = SourceKind::Hardware;
      // Where there is no such bit, as with BRS, every entry can claim to be predicted.
      if (entry.mispredicted()) source.reports_mispredictions = true;
    }
  }

  DataReader& reader_;
  const ReplayOptions& options_;
  RecordQueue queue_;
  std::size_t most_waiting_ = kMostWaitingWithoutRounds;
  std::uint64_t end_of_last_round_ = 0;
  ProcessTable processes_;
  LateExits tasks_{processes_};
  RecordedModules modules_;
  Aggregator aggregator_;
  std::vector<Event> events_;
  std::uint64_t lost_records_ = 0;
  std::uint64_t lost_samples_ = 0;
  Result<> status_;
  Replayed result_;
};

}  // namespace

Result<Replayed> replay(DataReader& reader, const ReplayOptions& options) { return Replay(reader, options).run(); }

}  // namespace cfgprof
